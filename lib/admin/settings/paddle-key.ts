import { audit, type Scope } from '../audit';
import type { PaddleAccess } from '../../paddle/api';
import { PADDLE_MENUS } from '../../paddle/menus';
import { decrypt } from '../../platform/crypto';
import { db, Prisma } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { now } from '../../platform/time';
import { encryptToStore, requireSecret } from './credentials';
import { settingsOf } from './environment-settings';
import { inEnvironment, type Sql, sql } from '../../platform/db/sql';
import { sendJobs } from '../../platform/db/jobs';
import { formatDay } from '../../platform/format';

const NO_PADDLE_KEY = 'No Paddle API key is saved for this environment.';

function mistakeIn(key: string, environment: Environment): string | null {
  if (key.startsWith('pdl_ntf'))
    return `That is a signing secret, not an API key. API keys are in Paddle under ${PADDLE_MENUS.apiKeys}.`;
  if (/^(live|test)_[0-9a-f]{27}$/.test(key)) return 'That is a client-side token, not an API key.';
  if (!/^[!-~]{8,500}$/.test(key)) return 'An API key is one long word with no spaces.';
  if (key.startsWith('pdl_sdbx_') && environment === 'production')
    return 'That is a sandbox key. Production needs one that starts with pdl_live_.';
  if (key.startsWith('pdl_live_') && environment === 'sandbox')
    return 'That is a live key, for production. Sandbox needs one that starts with pdl_sdbx_.';
  return null;
}

/** What was known of the key before is dropped, unless it is the same key. */
async function save(scope: Scope, key: string | null, expiresAt: Date | null): Promise<void> {
  const { environment } = scope;
  const before = await settingsOf(environment);
  const isSame = key !== null && before.paddle_key !== null && decrypt(before.paddle_key) === key;
  // A removed key's id stays, so that its successor can be known for a rotation.
  const paddle_key_id = key ? (/^pdl_\w{4}_(apikey_[a-z\d]{26})_/.exec(key)?.[1] ?? null) : before.paddle_key_id;
  const afresh = {
    paddle_key_id,
    paddle_key_rotated: paddle_key_id === before.paddle_key_id,
    paddle_key_saved_at: now(),
    // With no key nothing can look again, so what was last seen of Paddle's destination stands.
    destination_check: key ? Prisma.DbNull : undefined,
  };
  await db().$transaction(async (tx) => {
    await tx.environmentSettings.update({
      where: { environment },
      data: {
        paddle_key: key && (await encryptToStore(tx, environment, key)),
        paddle_key_expires_at: expiresAt,
        paddle_key_refused: false,
        ...(!isSame && afresh),
      },
    });
    await audit(tx, scope, key ? 'paddle_key.set' : 'paddle_key.removed');
  });
  if (key) await sendJobs({ name: 'schedule', data: { environment } });
}

export function wellFormedKey(given: string, environment: Environment, field = 'key'): string {
  const key = given.trim();
  const mistake = mistakeIn(key, environment);
  if (mistake) throw new AppError('invalid_request', mistake, field);
  return key;
}

/** Saves a key without asking Paddle about it. */
export async function setPaddleKey(scope: Scope, given: string, expiresAt: Date | null = null): Promise<void> {
  const key = wellFormedKey(given, scope.environment);
  await requireSecret();
  await save(scope, key, expiresAt);
}

export function removePaddleKey(scope: Scope): Promise<void> {
  return save(scope, null, null);
}

export interface KeyRow {
  refused: boolean;
  status: string | null;
  expires_at: Date | string | null;
}

export interface KeyState {
  expiry: Date | null;
  /** Why Paddle does not take it. */
  fault: { code: string; message: string } | null;
}

/**
 * A query of what is known of the saved key, if there is one. Paddle's last `api_key.*` event goes before the date that
 * the admin gave. One from before the key was saved counts only for an expiry that was still to come.
 */
export function askKeyState(environment: Environment): Sql {
  return sql`SELECT paddle_key_refused AS refused, told.status, coalesce(told.expires_at, paddle_key_expires_at) AS expires_at
    FROM environments e LEFT JOIN LATERAL (
      SELECT said.* FROM events, LATERAL (SELECT facts ->> 'status' AS status, (facts ->> 'expires_at')::timestamptz AS expires_at) said
      WHERE events.environment = e.environment AND entity_id = paddle_key_id AND state = 'recorded'
        AND (CASE source WHEN 'delivered' THEN received_at ELSE occurred_at END >= paddle_key_saved_at
          OR NOT paddle_key_rotated AND said.status = 'active' AND said.expires_at > paddle_key_saved_at)
      ORDER BY occurred_at DESC LIMIT 1) told ON true
    WHERE e.${inEnvironment(environment)} AND paddle_key IS NOT NULL`;
}

export function keyStateOf({ refused, status, expires_at }: KeyRow): KeyState {
  const expiry = expires_at === null ? null : new Date(expires_at);
  if (expiry && expiry < now() && status !== 'revoked')
    return {
      expiry,
      fault: { code: 'paddle_key_expired', message: `The Paddle API key expired on ${formatDay(expiry)}` },
    };
  if (status !== 'revoked' && !refused) return { expiry, fault: null };
  const message = status === 'revoked' ? 'The Paddle API key was revoked' : 'Paddle refuses the API key';
  return { expiry, fault: { code: 'paddle_key_refused', message } };
}

export async function paddleKeyState(environment: Environment): Promise<KeyState> {
  const [row] = await db().$queryRaw<KeyRow[]>(askKeyState(environment));
  return row ? keyStateOf(row) : { expiry: null, fault: null };
}

export async function paddleAccess(environment: Environment, signal?: AbortSignal): Promise<PaddleAccess> {
  const { paddle_key, paddle_key_refused } = await settingsOf(environment);
  if (!paddle_key) throw new AppError('conflict', `${NO_PADDLE_KEY} An admin can add one in Settings.`);
  await requireSecret();
  let known = paddle_key_refused;
  async function onAnswer(refused: boolean): Promise<void> {
    if (refused === known) return;
    known = refused;
    await db().environmentSettings.updateMany({
      where: { environment, paddle_key },
      data: { paddle_key_refused: refused },
    });
  }
  const { expiry } = await paddleKeyState(environment);
  return { environment, key: decrypt(paddle_key), expiresAt: expiry, signal, onAnswer };
}

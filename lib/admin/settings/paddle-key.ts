import { audit, type Scope } from '../audit';
import type { PaddleAccess } from '../../paddle/api';
import { decrypt, encrypt } from '../../platform/crypto';
import { db, Prisma } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { Problem } from '../../platform/problem';
import { now } from '../../platform/time';
import { requireSecret } from './credentials';
import { type EnvironmentSettings, settingsOf } from './environment-settings';

const NO_PADDLE_KEY = 'No Paddle API key is saved for this environment.';

function mistakeIn(key: string, environment: Environment): string | null {
  if (key.startsWith('pdl_ntf'))
    return 'That is a signing secret, not an API key. API keys are in Paddle under Developer tools → Authentication.';
  if (/^(live|test)_[0-9a-f]{27}$/.test(key)) return 'That is a client-side token, not an API key.';
  if (!/^[!-~]{8,500}$/.test(key)) return 'An API key is one long word with no spaces.';
  if (key.startsWith('pdl_sdbx_') && environment === 'production')
    return 'That is a sandbox key. Production needs one that starts with pdl_live_.';
  if (key.startsWith('pdl_live_') && environment === 'sandbox')
    return 'That is a live key, for production. Sandbox needs one that starts with pdl_sdbx_.';
  return null;
}

async function save(scope: Scope, key: string | null, expiresAt: Date | null): Promise<void> {
  await db().$transaction(async (tx) => {
    await tx.environmentSettings.update({
      where: { environment: scope.environment },
      data: {
        paddle_key: key && encrypt(key),
        paddle_key_id: key?.match(/^pdl_\w{4}_(apikey_[a-z\d]{26})_/)?.[1] ?? null,
        paddle_key_expires_at: expiresAt,
        paddle_key_saved_at: now(),
        destination_check: Prisma.DbNull,
      },
    });
    await audit(tx, scope, key ? 'paddle_key.set' : 'paddle_key.removed');
  });
}

export async function setPaddleKey(scope: Scope, given: string, expiresAt: Date | null = null): Promise<void> {
  const key = given.trim();
  const mistake = mistakeIn(key, scope.environment);
  if (mistake) throw new Problem('invalid_request', mistake);
  await requireSecret();
  await save(scope, key, expiresAt);
}

export function removePaddleKey(scope: Scope): Promise<void> {
  return save(scope, null, null);
}

/** What Paddle last said of this key in an `api_key.*` event, or else the date that the admin gave. */
export async function paddleKeyExpiry({
  environment,
  paddle_key_id,
  paddle_key_expires_at,
}: EnvironmentSettings): Promise<Date | null> {
  if (!paddle_key_id) return paddle_key_expires_at;
  const event = await db().event.findFirst({
    where: { environment, entity_id: paddle_key_id, state: 'recorded' },
    orderBy: { occurred_at: 'desc' },
  });
  const told = (event?.facts as { expires_at?: string | null } | null)?.expires_at;
  return told ? new Date(told) : paddle_key_expires_at;
}

export async function paddleAccess(environment: Environment, signal?: AbortSignal): Promise<PaddleAccess> {
  const settings = await settingsOf(environment);
  if (!settings.paddle_key) throw new Problem('conflict', `${NO_PADDLE_KEY} An admin can add one in Settings.`);
  await requireSecret();
  return { environment, key: decrypt(settings.paddle_key), expiresAt: await paddleKeyExpiry(settings), signal };
}

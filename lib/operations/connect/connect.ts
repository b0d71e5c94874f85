import type { Scope } from '../../admin/audit';
import { isPolled, isReachable } from '../../admin/settings/addresses';
import { requireSecret } from '../../admin/settings/credentials';
import { settingsOf } from '../../admin/settings/environment-settings';
import { paddleAccess, setPaddleKey, wellFormedKey } from '../../admin/settings/paddle-key';
import { isPaddleError, type PaddleAccess, PERMISSIONS, type Resource, tryKey } from '../../paddle/api';
import { config } from '../../platform/config';
import { decrypt } from '../../platform/crypto';
import { db } from '../../platform/db/database';
import { tryLease } from '../../platform/db/lease';
import type { Environment } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { toAppError } from '../../platform/faults';
import { SECOND } from '../../platform/time';
import { checkDestination } from '../reconcile/destination-check';
import { keyDigest } from '../reconcile/positions';
import { queueRun } from '../reconcile/runner';
import { lastFinished } from '../reconcile/runs';
import { refuseOtherAccount } from '../reconcile/same-account';
import { ensureDestination, replaceDestination } from './destination';

/** A person is waiting, so this covers every retry. */
const WITHIN_MS = 40 * SECOND;
const READ: Resource[] = ['subscriptions', 'customers', 'events', 'prices', 'products'];
const READ_IF_ALLOWED: Resource[] = ['transactions', 'adjustments'];

export interface Keys {
  /** Takes the place of the saved key. */
  key?: string;
  /** Used for the destination alone, and not stored. */
  lent?: string;
}

export interface Connected {
  /** What was done, and what a person should know, a sentence each. */
  said: string[];
  /** What stands in the way. Connecting again finishes the rest. */
  fault: string | null;
}

function accessWith(environment: Environment, key: string, field: string): PaddleAccess {
  return {
    environment,
    key: wellFormedKey(key, environment, field),
    expiresAt: null,
    signal: AbortSignal.timeout(WITHIN_MS),
  };
}

function destinationAccess(environment: Environment, lent: string | undefined): Promise<PaddleAccess> | PaddleAccess {
  return lent ? accessWith(environment, lent, 'lent') : paddleAccess(environment, AbortSignal.timeout(WITHIN_MS));
}

/** The permissions that the key lacks for these lists. It throws for any other fault. */
async function lacking(access: PaddleAccess, resources: Resource[]): Promise<string[]> {
  const faults = await Promise.all(resources.map((resource) => tryKey(access, resource)));
  const other = faults.find((fault) => fault && fault.kind !== 'permission');
  if (other)
    throw new AppError(
      other.kind === 'key' ? 'invalid_request' : 'paddle_error',
      `Nothing was saved. ${other.message}`,
      other.kind === 'key' ? 'key' : undefined,
    );
  return resources.filter((_, place) => faults[place]).map((resource) => PERMISSIONS[resource]);
}

function listed(names: string[]): string {
  return new Intl.ListFormat('en-GB').format(names);
}

function describeMissing(missing: string[]): string | null {
  if (missing.length === 0) return null;
  const lendable = PERMISSIONS['notification-setting-changes'];
  const lend = missing.includes(lendable)
    ? ` For ${lendable}, you can lend a second key instead, which is not stored.`
    : '';
  return `The saved API key lacks ${listed(missing)}. Add ${missing.length > 1 ? 'them' : 'that'} in Paddle, and connect again.${lend}`;
}

async function startImport(scope: Scope, access: PaddleAccess): Promise<boolean> {
  const last = await lastFinished(scope.environment, ['full', 'force']);
  const running = await db().run.count({ where: { environment: scope.environment, kind: 'full', state: 'running' } });
  if (running > 0 || (last?.report.key === keyDigest(access) && last.report.ran_to_end)) return false;
  await queueRun(scope, 'full');
  return true;
}

/** Saves the key, makes or adopts the destination, and starts the import. It can be repeated. */
export async function connectPaddle(scope: Scope, { key, lent }: Keys): Promise<Connected> {
  const { environment } = scope;
  await requireSecret();
  const access = key
    ? accessWith(environment, key, 'key')
    : await paddleAccess(environment, AbortSignal.timeout(WITHIN_MS));
  const lentAccess = lent ? accessWith(environment, lent, 'lent') : null;
  const [missing, optional] = await Promise.all([lacking(access, READ), lacking(access, READ_IF_ALLOWED)]);
  await refuseOtherAccount(access);
  const { paddle_key } = await settingsOf(environment);
  // Saving the same key again would drop its expiry date.
  if (!paddle_key || decrypt(paddle_key) !== access.key) await setPaddleKey(scope, access.key);
  const said = key ? ['The API key is saved.'] : [];
  const mayImport = missing.length === 0;
  let fault: string | null = null;

  if (isPolled(environment))
    said.push('Paddle cannot reach this address, so Oarlock reads sandbox’s events every few seconds instead.');
  else if (!isReachable())
    fault = `Paddle cannot deliver to ${config().OARLOCK_URL}, so no destination was made. Set OARLOCK_URL to a public HTTPS address, and connect again.`;
  else
    try {
      if (lentAccess) await refuseOtherAccount(lentAccess);
      said.push(await ensureDestination(scope, lentAccess ?? access));
      await checkDestination(lentAccess ?? access);
    } catch (error) {
      if (isPaddleError(error) && error.kind === 'permission' && !lent)
        missing.push(PERMISSIONS['notification-setting-changes']);
      else
        fault = `${lent ? 'With the lent key, the' : 'The'} destination could not be set up. ${toAppError(error).message}`;
    }

  if (mayImport && (await startImport(scope, access))) said.push('The import has been started.');
  if (optional.length > 0) said.push(`Without ${listed(optional)}, past payments and purchases are not imported.`);
  return { said, fault: [describeMissing(missing), fault].filter(Boolean).join(' ') || null };
}

/** Moves deliveries to a new destination, and revokes the old secret. Returns the new URL. */
export async function changeSigningSecret(scope: Scope, lent?: string): Promise<string> {
  const { environment } = scope;
  const access = await destinationAccess(environment, lent);
  // Two changes at once would switch off each other's new destination.
  const release = await tryLease(`signing secret ${environment}`, WITHIN_MS + 10 * SECOND);
  if (!release) throw new AppError('conflict', 'The secret is being changed already. Look again in a minute.');
  try {
    const url = await replaceDestination(scope, access);
    await checkDestination(access);
    return url;
  } finally {
    await release();
  }
}

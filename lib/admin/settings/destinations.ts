import { audit, type Scope } from '../audit';
import { config } from '../../platform/config';
import { encrypt } from '../../platform/crypto';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { isUniqueViolation } from '../../platform/faults';
import { newId } from '../../platform/ids';
import { parse, Problem } from '../../platform/problem';
import { nameSchema } from '../../platform/text';
import { now } from '../../platform/time';
import { credentials, forgetCredentials, requireSecret } from './credentials';

export interface Destination {
  id: string;
  name: string;
  created_at: Date;
  revoked_at: Date | null;
}

export function webhookUrl(environment: Environment): string {
  return `${config().OARLOCK_URL}/paddle/webhook/${environment}`;
}

/** Paddle's own secrets break its documented pattern, so only known mistakes are refused. */
function mistakeIn(secret: string): string | null {
  const where = 'In Paddle, edit the destination and copy its “Secret key”, which starts with pdl_ntfset_.';
  if (secret.startsWith('ntfset_')) return `That is the destination’s id, not its secret. ${where}`;
  if (/^pdl_(live|sdbx)_apikey_/.test(secret)) return `That is an API key, not a signing secret. ${where}`;
  if (/^(live|test)_[0-9a-f]{27}$/.test(secret)) return `That is a client-side token, not a signing secret. ${where}`;
  if (!/^[!-~]{8,500}$/.test(secret)) return `A signing secret is one long word with no spaces. ${where}`;
  return null;
}

export async function addDestination(scope: Scope, givenName: string, givenSecret: string): Promise<void> {
  const { environment } = scope;
  const name = parse(nameSchema, givenName);
  const secret = givenSecret.trim();
  const mistake = mistakeIn(secret);
  if (mistake) throw new Problem('invalid_request', mistake);
  await requireSecret();
  // One secret in both environments would let a sandbox event change a production answer.
  const twin = (await credentials(true)).destinations.find(
    (other) => other.secret === secret && other.environment !== environment,
  );
  if (twin)
    throw new Problem(
      'conflict',
      `That secret belongs to a ${twin.environment} destination. Each environment needs its own.`,
    );

  try {
    await db().$transaction(async (tx) => {
      await tx.destination.create({ data: { id: newId('dst'), environment, name, secret: encrypt(secret) } });
      await audit(tx, scope, 'destination.added', name);
    });
  } catch (error) {
    throw isUniqueViolation(error)
      ? new Problem('conflict', `There is already a ${environment} destination named "${name}".`)
      : error;
  }
  forgetCredentials();
}

export async function revokeDestination(scope: Scope, name: string): Promise<void> {
  const { environment } = scope;
  await db().$transaction(async (tx) => {
    const { count } = await tx.destination.updateMany({
      where: { environment, name: parse(nameSchema, name), revoked_at: null },
      data: { secret: null, revoked_at: now() },
    });
    if (count === 0) throw new Problem('not_found', `There is no active ${environment} destination named "${name}".`);
    await audit(tx, scope, 'destination.revoked', name);
  });
  forgetCredentials();
}

export function listDestinations(environment: Environment): Promise<Destination[]> {
  return db().destination.findMany({
    where: { environment },
    select: { id: true, name: true, created_at: true, revoked_at: true },
    orderBy: [{ revoked_at: { sort: 'desc', nulls: 'first' } }, { id: 'desc' }],
  });
}

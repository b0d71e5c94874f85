import { setTimeout as sleep } from 'node:timers/promises';
import { decrypt, deriveKey, encrypt, keyFor, signWith } from '../../platform/crypto';
import { db, type Tx } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { shared } from '../../platform/shared';
import { DATABASE_MIGRATION, isSupersededBy, SUPERSEDED } from '../../platform/db/superseded';
import { SECOND, syncClock } from '../../platform/time';
import { holdFormerTokenKeys } from './token-keys';
import { inEnvironment, sql } from '../../platform/db/sql';

export const KEY_SCOPES = ['monitor', 'site', 'billing', 'manage'] as const;
export type KeyScope = (typeof KEY_SCOPES)[number];

/** For each scope that a route can need, the keys that may call it. */
export const SCOPES_ADMITTED: Record<KeyScope, KeyScope[]> = {
  monitor: ['monitor', 'manage'],
  site: ['site', 'billing', 'manage'],
  billing: ['billing', 'manage'],
  manage: ['manage'],
};

export interface ActiveKey {
  hash: string;
  name: string;
  /** The key's last characters. */
  hint: string;
  environment: Environment;
  scope: KeyScope;
}

export interface SigningSecret {
  /** The destination's id. */
  id: string;
  name: string;
  environment: Environment;
  secret: string;
}

/** All that a request is checked against, so that checking one costs no query. */
export interface Credentials {
  secretMatches: boolean;
  /** True once a newer version has migrated the database. */
  superseded: boolean;
  destinations: SigningSecret[];
  /** Kept only to be recognised and refused. */
  revoked: SigningSecret[];
  keys: Map<string, ActiveKey>;
  toleranceSeconds: Record<Environment, number>;
  /** Here so that the loop which polls sandbox needs no query of its own while there is no key. */
  hasSandboxKey: boolean;
}

export const WRONG_SECRET =
  'OARLOCK_SECRET is not the secret that this database is encrypted with, so its signing secrets cannot be read. Run Oarlock with the right one: after a restore, the one that the copy was made under, and after `oarlock secret rotate`, the new one. Where OARLOCK_SECRET is not set, it is the file `secret` in the data folder. If that is lost, run `oarlock secret reset`.';

const FRESH_FOR_MS = SECOND;
/** Bad requests ask for a fresh load, and a flood of them must not become a flood of queries. */
const LOADS_APART_MS = 50;

/** Of the given secret, or else of this process's own. */
export function secretCheck(secret?: string): string {
  const purpose = 'secret check';
  return signWith(secret ? deriveKey(secret, purpose) : keyFor(purpose), 'oarlock');
}

async function load(): Promise<Credentials> {
  const [row] = await db().$queryRaw<
    [
      Pick<Credentials, 'toleranceSeconds' | 'hasSandboxKey'> & {
        destinations: (SigningSecret & { active: boolean })[];
        secret_check: string | null;
        former_token_keys: string | null;
        keys: ActiveKey[];
        migration: string;
        now: Date;
      },
    ]
  >`SELECT secret_check, former_token_keys, clock_timestamp() AS now, ${DATABASE_MIGRATION} AS migration,
      (SELECT coalesce(json_agg(d), '[]') FROM (SELECT id, name, environment, secret, revoked_at IS NULL AS active FROM destinations WHERE secret IS NOT NULL ORDER BY id) d) AS destinations,
      (SELECT coalesce(json_agg(k), '[]') FROM (SELECT hash, name, hint, environment, scope FROM site_keys WHERE revoked_at IS NULL) k) AS keys,
      (SELECT json_object_agg(environment, tolerance_seconds) FROM environments) AS "toleranceSeconds",
      (SELECT paddle_key IS NOT NULL FROM environments WHERE environment = 'sandbox') AS "hasSandboxKey"
    FROM installation`;
  syncClock(row.now);
  const secretMatches = row.secret_check === secretCheck();
  if (secretMatches) holdFormerTokenKeys(row.former_token_keys);
  const secrets = secretMatches ? row.destinations.map((each) => ({ ...each, secret: decrypt(each.secret) })) : [];
  return {
    secretMatches,
    superseded: isSupersededBy(row.migration),
    destinations: secrets.filter(({ active }) => active),
    revoked: secrets.filter(({ active }) => !active),
    keys: new Map(row.keys.map((key) => [key.hash, key])),
    toleranceSeconds: row.toleranceSeconds,
    hasSandboxKey: row.hasSandboxKey,
  };
}

function cache(): { startsAt: number; loading?: Promise<Credentials> } {
  return shared('credentials', () => ({ startsAt: -Infinity }));
}

/** With `fresh`, sees whatever was committed before the call: a key works the moment it is made, on every instance. */
export function credentials(fresh = false): Promise<Credentials> {
  const held = cache();
  const now = performance.now();
  if (held.loading && held.startsAt > now - (fresh ? 0 : FRESH_FOR_MS)) return held.loading;
  held.startsAt = Math.max(now, held.startsAt + LOADS_APART_MS);
  const loading = held.startsAt > now ? sleep(Math.ceil(held.startsAt - now) + 1).then(load) : load();
  held.loading = loading;
  loading.catch(() => {
    if (held.loading === loading) forgetCredentials();
  });
  return loading;
}

export function forgetCredentials(): void {
  cache().loading = undefined;
}

/** Under another secret, tokens would be taken for forgeries and new secrets saved unreadably. */
export async function requireSecret(): Promise<void> {
  if (!(await credentials()).secretMatches) throw new AppError('unavailable', WRONG_SECRET);
}

/** This can be a second behind a newer version's migration, and in that second the database refuses the write. */
export async function requireRightToWrite(): Promise<void> {
  const { superseded, secretMatches } = await credentials();
  if (superseded || !secretMatches) throw new AppError('unavailable', superseded ? SUPERSEDED : WRONG_SECRET);
}

/**
 * `requireSecret` can be a second behind a rotation, and text stored under the old secret could never be read again.
 * A rotation locks every environment, so holding any one of them keeps the secret as it is until `tx` ends.
 */
export async function encryptToStore(tx: Tx, environment: Environment, text: string): Promise<string> {
  await tx.$executeRaw(sql`SELECT FROM environments WHERE ${inEnvironment(environment)} FOR UPDATE`);
  if (!(await tx.installation.count({ where: { secret_check: secretCheck() } })))
    throw new AppError('unavailable', WRONG_SECRET);
  return encrypt(text);
}

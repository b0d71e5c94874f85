// Paddle's API does not say whose a key is, so Oarlock asks it about records that the right account would know.
import { uniq } from 'es-toolkit';
import { credentials } from '../../admin/settings/credentials';
import { settingsOf } from '../../admin/settings/environment-settings';
import { TEST_PAYMENT, TEST_SUBSCRIPTION } from '../../billing/test-traffic/label';
import { isPaddleError, type PaddleAccess, PaddleError, tryKey, WITH_ARCHIVED } from '../../paddle/api';
import { listSettings } from '../../paddle/notification-settings';
import { db } from '../../platform/db/database';
import { inEnvironment, type Sql, sql } from '../../platform/db/sql';
import { BY_ID, readByIds } from './by-ids';
import { positionsOf, savePositions } from './positions';
import type { Pass } from './report';

/** Fewer unknown records than this, among known ones, look like a forger's work and not like a wrong key. */
const MANY = 10;

const STANDING = sql`NOT e.voided`;
/** A wrong key imports its own account, so only a delivery, signed with a destination's secret, shows the seller's. */
const DELIVERED = sql`NOT e.voided AND e.source = 'delivered'`;

/** What a forced resync could end or undo, each with an event `e` that meets a condition. */
const AT_STAKE = {
  subscriptions: ({ environment }: PaddleAccess, event: Sql) => sql`
    SELECT id, customer_id FROM subscriptions s WHERE ${inEnvironment(environment)} AND memory ->> 'invented' IS NULL AND NOT ${TEST_SUBSCRIPTION}
      AND EXISTS (SELECT FROM events e WHERE e.subscription_id = s.id AND e.environment = s.environment AND ${event})`,
  transactions: ({ environment }: PaddleAccess, event: Sql) => sql`
    SELECT id, customer_id FROM payments p WHERE ${inEnvironment(environment)} AND provenance ->> 'invented' IS NULL AND NOT ${TEST_PAYMENT}
      AND id IN (SELECT transaction_id FROM purchases WHERE ${inEnvironment(environment)})
      AND EXISTS (SELECT FROM events e WHERE e.entity_id = p.id AND e.environment = p.environment AND ${event})`,
};
type Kind = keyof typeof AT_STAKE;
const KINDS: Kind[] = ['subscriptions', 'transactions'];

type Sample = { kind: Kind | 'customers'; ids: string[]; buyers?: string[] }[];

interface Tally {
  known: number;
  strangers: number;
}

async function sample(access: PaddleAccess, kinds: Kind[], event: Sql, order = sql`md5(id)`): Promise<Sample> {
  const found: Sample = [];
  for (const kind of kinds) {
    const rows = await db().$queryRaw<{ id: string; customer_id: string | null }[]>(
      sql`${AT_STAKE[kind](access, event)} ORDER BY ${order} LIMIT ${BY_ID[kind].most}`,
    );
    found.push({ kind, ids: rows.map(({ id }) => id), buyers: rows.flatMap(({ customer_id }) => customer_id ?? []) });
  }
  return found;
}

function sizeOf(found: Sample): number {
  return found.flatMap(({ ids }) => ids).length;
}

async function tally(access: PaddleAccess, found: Sample): Promise<Tally> {
  let known = 0;
  for (const { kind, ids } of found)
    known += (await readByIds(access, kind, ids, kind === 'customers' ? WITH_ARCHIVED : {})).rows.length;
  return { known, strangers: sizeOf(found) - known };
}

function anotherAccounts(sign: string, remedy: string): PaddleError {
  return new PaddleError(
    'key',
    `The API key looks like another account’s: ${sign}. Nothing was changed. If the key is right, ${remedy}.`,
  );
}

const VOID_THEM =
  'first void the events that are not this account’s: under Settings → Paddle, see what each destination verified, revoked ones too';

function refuse({ known, strangers }: Tally, remedy = VOID_THEM): never {
  throw anotherAccounts(`Paddle knows ${known} of ${known + strangers} mirrored records that were sampled`, remedy);
}

function unlessForbidden(error: unknown): undefined {
  if (!isPaddleError(error) || error.kind !== 'permission') throw error;
}

function refuseIfMostlyStrangers(found: Tally, remedy?: string): void {
  if (found.strangers >= MANY && found.strangers > found.known) refuse(found, remedy);
}

/** With another account's key, a forced resync would end everything that was paid for, and undo every refund. */
async function checkBeforeForcing(access: PaddleAccess, sellsOnce: boolean): Promise<void> {
  const skipsPayments = !sellsOnce && (await tryKey(access, 'transactions'))?.kind === 'permission';
  const kinds: Kind[] = skipsPayments ? ['subscriptions'] : KINDS;
  const ask = async (event: Sql): Promise<Tally> => tally(access, await sample(access, kinds, event));
  // A forger can invent any number of records, so those known only from voided events are left out.
  const delivered = await ask(DELIVERED);
  refuseIfMostlyStrangers(delivered);
  // Whatever else is in the mirror was imported with a wrong key, and ending it is the point of this run.
  if (delivered.known > 0 && delivered.strangers === 0) return;
  if (delivered.known === 0) {
    // However few they are, a key that knows none of the buyers who were here before it is not the seller's.
    const { paddle_key_saved_at } = await settingsOf(access.environment);
    const earlier = await ask(sql`${DELIVERED} AND e.received_at <= ${paddle_key_saved_at}`);
    if (earlier.known === 0 && earlier.strangers > 0) refuse(delivered);
  }
  const remedy = delivered.strangers === 0 ? 'try again once Paddle has delivered a sale of that account' : VOID_THEM;
  const standing = await ask(STANDING);
  refuseIfMostlyStrangers(standing, remedy);
  if (standing.known > 0) return;
  const all = await ask(sql`true`);
  if (all.known === 0 && (standing.strangers > 0 || all.strangers >= MANY)) refuse(all, remedy);
}

/** A key that is lent for a destination may read nothing else, but Paddle shows it the signing secrets. */
async function checkByDestinations(access: PaddleAccess): Promise<void> {
  const { destinations, revoked } = await credentials(true);
  if (!destinations.some(({ environment }) => environment === access.environment)) return;
  const known = [...destinations, ...revoked].map(({ secret }) => secret);
  const settings = await listSettings(access).catch(unlessForbidden);
  if (settings?.every(({ secret }) => !known.includes(secret)))
    throw anotherAccounts(
      'it has no destination whose secret is known here',
      'and the destination was deleted in Paddle, first revoke it here too',
    );
}

/** Asks about the newest deliveries and their buyers, in whichever lists the key may read. */
export async function refuseOtherAccount(access: PaddleAccess): Promise<void> {
  const sales = await sample(access, KINDS, DELIVERED, sql`id DESC`);
  if (sizeOf(sales) < MANY) return;
  const ids = uniq(sales.flatMap(({ buyers = [] }) => buyers.slice(0, BY_ID.customers.most / KINDS.length)));
  let strangers = 0;
  for (const part of [...sales, { kind: 'customers' as const, ids }]) {
    const found = await tally(access, [part]).catch(unlessForbidden);
    if (found?.known) return;
    strangers += found?.strangers ?? 0;
  }
  if (strangers > 0) refuse({ known: 0, strangers });
  await checkByDestinations(access);
}

/** Checks before every forced resync, and before the first run with a key, which would import strangers. */
export async function requireSameAccount(pass: Pass, sellsOnce: boolean): Promise<void> {
  if (pass.force) return checkBeforeForcing(pass.access, sellsOnce);
  if (await positionsOf(pass.access)) return;
  await refuseOtherAccount(pass.access);
  await savePositions(pass, {});
}

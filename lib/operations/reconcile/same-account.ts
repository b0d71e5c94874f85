import { TEST_SUBSCRIPTION } from '../../billing/test-traffic/label';
import { type PaddleAccess, PaddleError } from '../../paddle/api';
import { db } from '../../platform/database';
import { type Sql, sql } from '../../platform/sql';
import { IDS_A_REQUEST, readByIds } from './subscriptions';

/** Fewer unknown subscriptions than this, among known ones, look like a forger's work and not like a wrong key. */
const MANY = 10;

async function sample(access: PaddleAccess, hasEvent: Sql): Promise<{ known: number; strangers: number }> {
  const rows = await db().$queryRaw<{ id: string }[]>(sql`
    SELECT id FROM subscriptions s WHERE environment = ${access.environment}::environment AND memory ->> 'invented' IS NULL AND NOT ${TEST_SUBSCRIPTION}
      AND EXISTS (SELECT FROM events e WHERE e.subscription_id = s.id AND e.environment = s.environment AND ${hasEvent})
    ORDER BY md5(id) LIMIT ${IDS_A_REQUEST}`);
  const known = (
    await readByIds(
      access,
      rows.map(({ id }) => id),
    )
  ).rows.length;
  return { known, strangers: rows.length - known };
}

function refuse({ known, strangers }: { known: number; strangers: number }): never {
  throw new PaddleError(
    'key',
    `The API key looks like another account’s: Paddle knows ${known} of ${known + strangers} mirrored subscriptions that were sampled. Nothing was changed. If the key is right, void the forged events first.`,
  );
}

/** With another account's key, a forced resync would end every real subscription. */
export async function requireSameAccount(access: PaddleAccess): Promise<void> {
  // A forger can invent any number of subscriptions, so those known only from voided events are left out.
  const standing = await sample(access, sql`NOT voided`);
  // A wrong key may already have imported its own account, so delivered subscriptions are also sampled alone.
  const delivered = await sample(access, sql`NOT voided AND source = 'delivered'`);
  for (const found of [standing, delivered])
    if (found.strangers >= MANY && found.strangers > found.known) refuse(found);
  if (standing.known > 0) return;
  const all = await sample(access, sql`true`);
  if (all.known === 0 && (standing.strangers > 0 || all.strangers >= MANY)) refuse(all);
}

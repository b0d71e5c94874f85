import { selectSubscriptions } from '../mirror/subscription-store';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sql } from '../../platform/sql';
import { publishGrants, publishSubscriptions } from './publish';
import { withLock } from '../lock';

export async function environmentsWithExpiries(): Promise<Environment[]> {
  const now = new Date();
  const rows = await db().$queryRaw<{ environment: Environment }[]>`
    SELECT environment FROM subscriptions WHERE expires_at <= ${now} UNION SELECT environment FROM grants WHERE expires_at <= ${now}`;
  return rows.map(({ environment }) => environment);
}

/** Answers follow the clock by themselves. This tells the feed's readers that time ran out. */
export async function publishExpiries(): Promise<void> {
  for (const environment of await environmentsWithExpiries()) {
    await withLock(environment, async (lock) => {
      const expired = await selectSubscriptions(lock.tx, environment, sql`expires_at <= ${lock.now} LIMIT 500`);
      await publishSubscriptions(
        lock,
        expired.map((stored) => ({ subscription: stored, stored, cause: 'time' })),
      );
      await publishGrants(
        lock,
        await lock.tx.grant.findMany({ where: { environment, expires_at: { lte: lock.now } }, take: 100 }),
        'time',
      );
    });
  }
}

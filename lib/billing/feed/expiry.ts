import { selectSubscriptions } from '../mirror/subscription-store';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sql } from '../../platform/sql';
import { publishGrants, publishSubscriptions } from './publish';
import { withTurn } from '../lock';

export async function environmentsWithExpiries(): Promise<Environment[]> {
  const now = new Date();
  const rows = await db().$queryRaw<{ environment: Environment }[]>`
    SELECT environment FROM subscriptions WHERE expires_at <= ${now} UNION SELECT environment FROM grants WHERE expires_at <= ${now}`;
  return rows.map(({ environment }) => environment);
}

/** Answers follow the clock by themselves. This tells the feed's readers that time ran out. */
export async function publishExpiries(): Promise<void> {
  for (const environment of await environmentsWithExpiries()) {
    await withTurn(environment, async (turn) => {
      const expired = await selectSubscriptions(turn.tx, environment, sql`expires_at <= ${turn.now} LIMIT 500`);
      await publishSubscriptions(
        turn,
        expired.map((stored) => ({ subscription: stored, stored, cause: 'time' })),
      );
      await publishGrants(
        turn,
        await turn.tx.grant.findMany({ where: { environment, expires_at: { lte: turn.now } }, take: 100 }),
        'time',
      );
    });
  }
}

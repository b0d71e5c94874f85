import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sql } from '../../platform/sql';
import { LIVE_GRANT } from '../grants/live';

export interface HoldingCount {
  plan: string;
  kind: 'subscription' | 'purchase' | 'grant';
  count: number;
}

/** How many holdings of each kind give each plan now. A count of 0 is left out. */
export function countHoldings(environment: Environment): Promise<HoldingCount[]> {
  const here = sql`environment = ${environment}::environment`;
  return db().$queryRaw<HoldingCount[]>(sql`
    SELECT plan, 'subscription' AS kind, count(*)::int FROM subscriptions, unnest(plan_keys) plan WHERE ${here} AND entitled GROUP BY 1
    UNION ALL SELECT plan, 'purchase', count(*)::int FROM purchases WHERE ${here} AND entitled GROUP BY 1
    UNION ALL SELECT plan, 'grant', count(*)::int FROM grants WHERE ${here} AND ${LIVE_GRANT} GROUP BY 1`);
}

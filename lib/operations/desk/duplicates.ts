import type { NewFinding } from '../attention/findings';
import { usesLinks } from '../../billing/links/links';
import { TEST_SUBSCRIPTION } from '../../billing/test-traffic/label';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { inEnvironment, raw, sql } from '../../platform/db/sql';
import { rangesOf } from '../../platform/db/ranges';

const ROWS_A_RANGE = 2000;

/**
 * Subscriptions that will go on paying for what another does. Where a seller uses no links, the customer stands in for
 * the account.
 */
export async function duplicates(environment: Environment): Promise<NewFinding[]> {
  const holder = (await usesLinks(environment)) ? 'account' : 'customer_id';
  const findings: NewFinding[] = [];
  for await (const range of rangesOf('subscriptions', holder, ROWS_A_RANGE)) {
    const rows = await db().$queryRaw<{ ids: string[]; plan: string; shared: boolean }[]>(sql`
      SELECT DISTINCT ON (max(id)) array_agg(id::text ORDER BY id DESC) AS ids, plan, min(customer_id) <> max(customer_id) AS shared
      FROM subscriptions s, unnest(plan_keys) plan
      WHERE ${range} AND ${inEnvironment(environment, 'unindexed')} AND entitled AND NOT ${TEST_SUBSCRIPTION}
        AND scheduled_action IS DISTINCT FROM 'cancel'
      GROUP BY ${raw(holder)}, resource, plan HAVING count(*) > 1 ORDER BY max(id), plan`);
    for (const { ids, plan, shared } of rows) {
      const [newest = '', ...others] = ids;
      findings.push({
        subject_id: newest,
        occurrence: others.slice(0, 20).join(),
        detail: `It pays for plan ${plan}, and so does ${others[0]}${others.length > 1 ? ` with ${others.length - 1} more` : ''}. ${shared ? 'They have different payers. ' : ''}If one is a mistake, an admin can cancel it.`,
      });
    }
  }
  return findings;
}

// Whether Paddle has the prices and products that the plans name.
import { TEST_ONE_TIME_PRICE_ID, TEST_PRICE_ID, TEST_PRODUCT_ID } from '../../../billing/catalogue/test-prices';
import { uniqBy } from 'es-toolkit';
import { credentials } from '../../../admin/settings/credentials';
import { decrypt } from '../../../platform/crypto';
import { db } from '../../../platform/db/database';
import { inEnvironment, sql, type Sql } from '../../../platform/db/sql';
import type { Environment } from '../../../platform/environment';
import { keyDigest } from '../../reconcile/positions';
import { HAS_FINISHED } from '../../reconcile/runs';
import { type Check, MOST_LISTED, type Problem, UNLISTED } from '../check';

export interface UnknownId {
  id: string;
  /** The name of its plan. */
  plan: string;
  /** The other environment has it. */
  elsewhere: boolean;
}

/** No account has these, and they stay in a plan when the test traffic is removed. */
const TEST_IDS = [TEST_PRICE_ID, TEST_ONE_TIME_PRICE_ID, TEST_PRODUCT_ID];

interface Row extends UnknownId {
  /** A digest of the key with which Paddle's lists were last read to the end. */
  read_with: string | null;
  /** Encrypted. */
  paddle_key: string | null;
}

/** The ids that neither Paddle's list nor an event has shown. Test traffic excuses one, unless it is the other environment's. */
function ask(environment: Environment): Sql {
  const here = inEnvironment(environment);
  const has = (which: Sql): Sql => sql`CASE WHEN named.is_product
    THEN (SELECT true FROM prices WHERE ${which} AND prices.product_id = named.id LIMIT 1)
    ELSE (SELECT true FROM prices WHERE ${which} AND prices.id = named.id) END IS TRUE`;
  const elsewhere = has(sql`${inEnvironment(otherThan(environment))} AND NOT simulated`);
  return sql`
    SELECT named.id, plan ->> 'name' AS plan, ${elsewhere} AS elsewhere, (
      SELECT report ->> 'key' FROM runs WHERE ${here} AND kind = 'full' AND report ->> 'ran_to_end' = 'true'
        AND ${HAS_FINISHED} ORDER BY finished_at DESC LIMIT 1) AS read_with,
      (SELECT paddle_key FROM environments WHERE ${here}) AS paddle_key
    FROM json_array_elements((SELECT catalogue -> 'plans' FROM environments WHERE ${here})) plan, LATERAL (
      SELECT json_array_elements_text(plan -> 'price_ids') AS id, false AS is_product
      UNION SELECT json_array_elements(plan -> 'one_time') ->> 'price_id', false
      UNION SELECT json_array_elements_text(plan -> 'product_ids'), true) named
    WHERE named.id <> ALL(${TEST_IDS}::text[])
      AND NOT (${has(sql`${here} AND NOT simulated`)}) AND (${elsewhere} OR NOT (${has(here)}))
    ORDER BY 3 DESC, 1`;
}

function otherThan(environment: Environment): Environment {
  return environment === 'sandbox' ? 'production' : 'sandbox';
}

/** What another key has read says nothing of this key's account. */
async function certain(rows: Row[]): Promise<UnknownId[]> {
  const saved = rows[0]?.paddle_key;
  const key = saved && (await credentials()).secretMatches ? keyDigest({ key: decrypt(saved) }) : undefined;
  const sure = rows.filter(({ elsewhere, read_with }) => elsewhere || read_with === key);
  return uniqBy(sure, ({ id }) => id).map(({ id, plan, elsewhere }) => ({ id, plan, elsewhere }));
}

export async function findUnknownIds(environment: Environment): Promise<UnknownId[]> {
  return certain(await db().$queryRaw<Row[]>(ask(environment)));
}

/** Completes a sentence that begins with the id. */
export function whyUnknown(environment: Environment, { id, elsewhere }: UnknownId): string {
  const isProduct = id.startsWith('pro_');
  if (elsewhere)
    return `is a ${otherThan(environment)} ${isProduct ? 'product' : 'price'}, which nobody can buy in ${environment}`;
  return `${isProduct ? 'has no price' : 'is not'} in Paddle’s list for ${environment}`;
}

export const unknownIds: Check<Row> = {
  about: 'that Paddle has the plans’ prices',
  ask: (environment) => sql`${ask(environment)} LIMIT ${MOST_LISTED + 1}`,
  async judge(rows, { environment }) {
    const unknown = await certain(rows);
    const problems = unknown.slice(0, MOST_LISTED).map((found): Problem => ({
      code: 'unknown_price',
      subject: found.id,
      severity: 'warning',
      message: `${found.id}, in the plan ${found.plan}, ${whyUnknown(environment, found)}`,
      fix: found.elsewhere
        ? `Sandbox and production share no ids. Put the one from ${environment} in its place.`
        : 'Check the id, or take it out of the plan. One that was made in Paddle just now is found by the next catch-up.',
      clears: 'it is in no plan, or Paddle lists it',
      link: { path: 'plans', label: 'Open plans' },
    }));
    return unknown.length > MOST_LISTED ? [...problems, { ...UNLISTED, severity: 'warning' }] : problems;
  },
};

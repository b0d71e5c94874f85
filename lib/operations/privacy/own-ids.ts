import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';

/** The ids of what is about one customer. */
export interface OwnIds {
  events: string[];
  /** The transactions, adjustments and addresses that their events are about. */
  entities: string[];
  subscriptions: string[];
  payments: string[];
  purchases: string[];
  /** To them, or to an account that they now pay for. An account that they were once linked to may be a stranger's. */
  grants: string[];
}

/** Their events include earlier ones about the same things, as a transaction has no customer until its checkout has one. */
export async function ownIdsOf(environment: Environment, customerId: string): Promise<OwnIds> {
  const [ids] = await db().$queryRaw<[OwnIds]>`
    WITH told AS (SELECT entity_id, subscription_id FROM events WHERE environment::text = ${environment} AND customer_id = ${customerId}),
    subscribed AS (SELECT id, account FROM subscriptions WHERE environment = ${environment}::environment
      AND (customer_id = ${customerId} OR id = ANY(ARRAY(SELECT DISTINCT subscription_id FROM told)))),
    bought AS (SELECT id, account FROM purchases WHERE environment::text = ${environment} AND customer_id = ${customerId})
    SELECT
      ARRAY(SELECT event_id::text FROM events WHERE environment::text = ${environment}
        AND (customer_id = ${customerId} OR entity_id = ANY(ARRAY(SELECT DISTINCT entity_id FROM told))
          OR subscription_id = ANY(ARRAY(SELECT DISTINCT subscription_id FROM told)))) AS events,
      ARRAY(SELECT DISTINCT entity_id::text FROM told WHERE entity_id IS NOT NULL) AS entities,
      ARRAY(SELECT id::text FROM subscribed) AS subscriptions,
      ARRAY(SELECT id::text FROM payments WHERE environment::text = ${environment} AND customer_id = ${customerId}) AS payments,
      ARRAY(SELECT id::text FROM bought) AS purchases,
      ARRAY(SELECT id FROM grants WHERE environment::text = ${environment} AND (customer_id = ${customerId}
        OR (customer_id IS NULL AND account = ANY(ARRAY(SELECT account FROM subscribed UNION SELECT account FROM bought))))) AS grants`;
  return ids;
}

import { withKind } from '../../../client/src/kind';
import type { SubscriptionView } from '../../../client/src/types';
import { formatMicros } from '../../paddle/timestamp';
import type { Tx } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { insertRows, type Sql, sql, type Write } from '../../platform/sql';
import { pastDueSince, type Subscription } from './subscription';

export interface StoredSubscription extends Subscription {
  view: SubscriptionView;
  version: number;
  written_at: Date;
}

export async function selectSubscriptions(tx: Tx, environment: Environment, rest: Sql): Promise<StoredSubscription[]> {
  const rows = await tx.$queryRaw<
    StoredSubscription[]
  >(sql`SELECT id, state, memory AS provenance, view, version::float8 AS version, written_at FROM subscriptions
    WHERE environment = ${environment}::environment AND ${rest}`);
  return rows.map((row) => ({ ...row, view: withKind<SubscriptionView>(row.view) }));
}

/**
 * Oarlock's writers already take turns, so a locked row is someone else's doing. Waiting for it would hold up
 * every other subscription.
 */
export async function loadSubscriptions(
  tx: Tx,
  environment: Environment,
  ids: string[],
  { lock = true } = {},
): Promise<Map<string, StoredSubscription>> {
  if (ids.length === 0) return new Map();
  const rows = await selectSubscriptions(
    tx,
    environment,
    sql`id = ANY(${ids}::text[]) ${lock ? sql`ORDER BY id FOR UPDATE NOWAIT` : sql``}`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** When Paddle should next have something to say. */
function dueAt({ state }: Subscription): string | null {
  const times =
    state.status === 'canceled' ? [] : [state.current_period?.ends_at, state.scheduled_change?.effective_at];
  return times.filter((time) => time !== undefined).sort((a, b) => Date.parse(a) - Date.parse(b))[0] ?? null;
}

export function subscriptionsWrite(environment: Environment, subscriptions: StoredSubscription[]): Write {
  if (subscriptions.length === 0) return null;
  const rows = subscriptions.map((subscription) => {
    const { id, state, provenance, view, version, written_at } = subscription;
    const since = pastDueSince(subscription);
    return {
      environment,
      id,
      state,
      memory: provenance,
      view,
      version,
      written_at,
      customer_id: state.customer_id,
      status: state.status,
      entitled: view.entitled,
      account: view.account,
      resource: view.resource,
      plan_keys: view.plans.map(({ key }) => key),
      catalogue_ids: state.items.flatMap(({ price_id, product_id }) =>
        product_id ? [price_id, product_id] : [price_id],
      ),
      scheduled_action: state.scheduled_change?.action,
      due_at: dueAt(subscription),
      past_due_since: since === null ? null : formatMicros(since),
      expires_at: view.entitled ? view.entitled_until : null,
    };
  });
  return insertRows('subscriptions', rows, ['environment', 'id']);
}

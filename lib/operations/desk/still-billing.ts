import type { SubscriptionView } from '../../core/types';
import { usesLinks } from '../../billing/links/links';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { inEnvironment, sql } from '../../platform/db/sql';

interface Dates {
  id: string;
  first_seen: Date;
  /** Null where it was imported already canceled, so that the time is not known. */
  cancel_asked: Date | null;
}

function isLeaving({ status, scheduled_change }: SubscriptionView): boolean {
  return status === 'canceled' || scheduled_change?.action === 'cancel';
}

function isBilling({ entitled, scheduled_change }: SubscriptionView): boolean {
  return entitled && !scheduled_change;
}

/** What a subscription pays for, and for whom. Where a seller uses no links, the customer stands in for the account. */
function purposesOf(view: SubscriptionView, linked: boolean): string[] {
  if (linked && view.account === null) return [];
  const bought = [...view.plans.map(({ key }) => key), ...view.unmapped_price_ids];
  return bought.map((each) => JSON.stringify([view.account ?? view.customer_id, view.resource, each]));
}

/**
 * The subscriptions that go on billing for the very thing that a canceled one paid for. One that was bought after the
 * cancellation is left out, because that customer came back. Given a payer, only their own cancellations count.
 */
export async function stillBilling(
  environment: Environment,
  views: SubscriptionView[],
  payer?: string,
): Promise<SubscriptionView[]> {
  const leaving = views.filter((view) => isLeaving(view) && (!payer || view.customer_id === payer));
  const billing = views.filter(isBilling);
  if (leaving.length === 0 || billing.length === 0) return [];
  const [linked, rows] = await Promise.all([
    usesLinks(environment),
    db().$queryRaw<Dates[]>(sql`
      SELECT subscription_id AS id, min(occurred_at) AS first_seen, min(occurred_at) FILTER (WHERE source <> 'correction'
        AND (facts -> 'state' ->> 'status' = 'canceled' OR facts -> 'state' -> 'scheduled_change' ->> 'action' = 'cancel')) AS cancel_asked
      FROM events WHERE ${inEnvironment(environment, 'unindexed')} AND subscription_id = ANY(${views.map(({ id }) => id)}::text[])
        AND NOT voided AND state NOT IN ('invalid', 'simulated')
      GROUP BY subscription_id`),
  ]);
  const dates = new Map(rows.map((row) => [row.id, row]));
  const canceledAt = new Map<string, number>();
  for (const view of leaving)
    for (const purpose of purposesOf(view, linked))
      canceledAt.set(purpose, Math.max(canceledAt.get(purpose) ?? 0, dates.get(view.id)?.cancel_asked?.getTime() ?? 0));
  return billing.filter((view) => {
    const began = dates.get(view.id)?.first_seen.getTime() ?? Infinity;
    return purposesOf(view, linked).some((purpose) => began < (canceledAt.get(purpose) ?? 0));
  });
}

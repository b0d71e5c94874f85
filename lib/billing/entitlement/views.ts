import { asOf, sumPlans, unionOf } from '../../../client/src/answer';
import type { CatalogueView, GrantView, SubscriptionView } from '../../../client/src/types';
import type { Catalogue } from '../catalogue/catalogue';
import { targetOf, unmappedPrices } from '../catalogue/mapping';
import { linkOf } from '../links/claims';
import { pastDueSince, type Subscription } from '../mirror/subscription';
import type { Grant } from '../../platform/generated/client';
import { DAY } from '../../platform/time';
import type { Rules } from '../rules/rules';

/** What sites are told of a subscription. The period's end and a scheduled change decide nothing. */
export function subscriptionView(
  subscription: Subscription,
  { mapping, policy }: Rules,
  now: number,
): SubscriptionView {
  const { status, items, customer_id, current_period, scheduled_change } = subscription.state;
  const targets = items.map((item) => ({ target: targetOf(mapping, item), quantity: item.quantity }));
  const mapped = targets.flatMap(({ target, quantity }) =>
    typeof target === 'object' ? [{ plan: target, quantity }] : [],
  );
  const ignored = targets.length > 0 && targets.every(({ target }) => target === 'ignored');
  const link = linkOf(subscription.provenance.claims, policy);
  const since = pastDueSince(subscription);
  const limited = since !== null && policy.past_due_days !== null && !ignored;

  const view: SubscriptionView = {
    kind: 'subscription',
    id: subscription.id,
    customer_id,
    account: link?.account ?? null,
    resource: link?.resource ?? null,
    status,
    entitled: !ignored && status !== 'paused' && status !== 'canceled',
    reason: ignored ? 'ignored' : status,
    entitled_until: limited ? new Date(since / 1000 + (policy.past_due_days ?? 0) * DAY).toISOString() : null,
    plans: sumPlans(mapped.map(({ plan, quantity }) => ({ key: plan.key, quantity }))),
    features: unionOf(mapped.flatMap(({ plan }) => plan.features)),
    unmapped_price_ids: unmappedPrices(mapping, items),
    current_period,
    scheduled_change,
  };
  return asOf(view, now);
}

export type GrantTerms = Pick<
  Grant,
  'id' | 'customer_id' | 'account' | 'resource' | 'plan' | 'quantity' | 'ends_at' | 'revoked_at'
>;

export function grantView(grant: GrantTerms, { mapping }: Rules, now: number): GrantView {
  const view: GrantView = {
    kind: 'grant',
    id: grant.id,
    customer_id: grant.customer_id,
    account: grant.account,
    resource: grant.resource,
    entitled: !grant.revoked_at,
    reason: grant.revoked_at ? 'grant_revoked' : 'grant',
    entitled_until: grant.ends_at?.toISOString() ?? null,
    plans: [{ key: grant.plan, quantity: grant.quantity }],
    features: unionOf(mapping.plans.get(grant.plan)?.features ?? []),
  };
  return asOf(view, now);
}

/** Limits are worked out when an answer is, so changing one is a single change and not one for every holding. */
export function catalogueView({ default_plan, plans }: Catalogue): CatalogueView {
  const free = plans.find(({ key }) => key === default_plan);
  return {
    kind: 'catalogue',
    default_plan: free ? { key: free.key, features: unionOf(free.features) } : null,
    plans: plans
      .filter((plan) => plan.limits ?? plan.limits_per_unit)
      .map(({ key, limits = {}, limits_per_unit = {} }) => ({ key, limits, limits_per_unit })),
  };
}

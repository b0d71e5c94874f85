// The server answers with this file too, so a replica cannot disagree with it.
import {
  type Answer,
  type GrantView,
  type Holding,
  NO_REASONS,
  type PlanQuantity,
  type Question,
  type Reason,
  type SubscriptionView,
  YES_REASONS,
} from './types.ts';

const RANK = Object.fromEntries([...YES_REASONS, ...NO_REASONS].map((reason, rank) => [reason, rank])) as Record<
  Reason,
  number
>;

/** Time runs out between changes, and whoever holds the view must see that at once. */
export function asOf<T extends Holding>(holding: T, now: number): T {
  if (!holding.entitled || holding.entitled_until === null || now < Date.parse(holding.entitled_until)) return holding;
  return { ...holding, entitled: false, reason: holding.kind === 'grant' ? 'grant_expired' : 'past_due_limit' };
}

// A replica's lists are frozen, and V8 runs `some`, `map` and `slice` several times slower on a frozen array.
function hasPlan({ plans }: Holding, plan: string): boolean {
  for (let index = 0; index < plans.length; index += 1) if (plans[index]?.key === plan) return true;
  return false;
}

/** Why this holding is not what was asked about, or null if it is. */
function mismatch(holding: Holding, { plan, feature, resource }: Question): Reason | null {
  if (resource !== undefined && holding.resource !== resource) return 'other_resource';
  const lacksPlan = plan !== undefined && !hasPlan(holding, plan);
  if (!lacksPlan && (feature === undefined || holding.features.includes(feature))) return null;
  if (holding.entitled && holding.kind === 'subscription' && holding.unmapped_price_ids.length > 0)
    return 'unmapped_price';
  if (holding.reason === 'ignored') return 'ignored';
  return lacksPlan ? 'plan_not_included' : 'feature_not_included';
}

export function sumPlans(plans: PlanQuantity[]): PlanQuantity[] {
  const first = plans[0];
  if (first && plans.length === 1) return [{ key: first.key, quantity: first.quantity }];
  const sums: PlanQuantity[] = [];
  for (const { key, quantity } of plans) {
    const sum = sums.find((other) => other.key === key);
    if (sum) sum.quantity += quantity;
    else sums.push({ key, quantity });
  }
  return sums.sort((a, b) => (a.key < b.key ? -1 : 1));
}

export function unionOf(features: string[]): string[] {
  return features.length > 1 ? [...new Set(features)].sort() : [...features];
}

function current<T extends Holding>(holdings: readonly T[], now: number): T[] {
  const list = holdings.map((holding) => asOf(holding, now));
  return list.length > 1 ? list.sort((a, b) => (a.id < b.id ? -1 : 1)) : list;
}

/** The answer and its reason, from all of the subject's subscriptions and grants. */
export function answer(
  question: Question,
  allSubscriptions: readonly SubscriptionView[],
  allGrants: readonly GrantView[],
  now: number,
): Answer {
  const subscriptions = current(allSubscriptions, now);
  const grants = current(allGrants, now);
  let plans: PlanQuantity[] = [];
  let features: string[] = [];
  let entitled = false;
  let reason: Reason = 'no_subscription';
  let decidedBy: string | null = null;

  for (const holding of grants.length > 0 ? [...subscriptions, ...grants] : subscriptions) {
    const missed = mismatch(holding, question);
    if (holding.entitled && !missed) {
      entitled = true;
      plans = plans.length > 0 ? plans.concat(holding.plans) : holding.plans;
      features = features.length > 0 ? features.concat(holding.features) : holding.features;
    }
    // Ids sort by age, so among equal reasons the newest decides.
    const own = missed ?? holding.reason;
    if (decidedBy === null || RANK[own] <= RANK[reason]) {
      reason = own;
      decidedBy = holding.id;
    }
  }
  return {
    entitled,
    reason,
    decided_by: decidedBy,
    plans: sumPlans(plans),
    features: unionOf(features),
    subscriptions,
    grants,
  };
}

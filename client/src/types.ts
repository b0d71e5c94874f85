export const STATUSES = ['active', 'trialing', 'past_due', 'paused', 'canceled'] as const;
export type Status = (typeof STATUSES)[number];

/** Best first: an answer gives the first that applies. */
export const YES_REASONS = ['active', 'trialing', 'past_due', 'grant'] as const;
export const NO_REASONS = [
  'unmapped_price',
  'past_due_limit',
  'paused',
  'canceled',
  'grant_expired',
  'grant_revoked',
  'plan_not_included',
  'feature_not_included',
  'ignored',
  'other_resource',
  'no_subscription',
] as const;
export type Reason = (typeof YES_REASONS)[number] | (typeof NO_REASONS)[number];

export interface PlanQuantity {
  key: string;
  quantity: number;
}

/** What a subscription and a grant have in common. */
interface HoldingFields {
  id: string;
  customer_id: string | null;
  account: string | null;
  resource: string | null;
  entitled: boolean;
  reason: Reason;
  /** When access ends by itself: a grant's end, or the limit on past_due. Never the end of a billing period. */
  entitled_until: string | null;
  plans: PlanQuantity[];
  features: string[];
}

export interface SubscriptionView extends HoldingFields {
  kind: 'subscription';
  customer_id: string;
  status: Status;
  unmapped_price_ids: string[];
  current_period: { starts_at: string; ends_at: string } | null;
  scheduled_change: { action: string; effective_at: string; resume_at: string | null } | null;
}

export interface GrantView extends HoldingFields {
  kind: 'grant';
}

/** Anything that can give access. */
export type Holding = SubscriptionView | GrantView;

/** Exactly one of the first three. */
export interface Question {
  customer_id?: string;
  account?: string;
  subscription_id?: string;
  plan?: string;
  feature?: string;
  resource?: string;
}

export interface Answer {
  entitled: boolean;
  reason: Reason;
  /** The subscription or grant that the reason is about. */
  decided_by: string | null;
  plans: PlanQuantity[];
  features: string[];
  subscriptions: SubscriptionView[];
  grants: GrantView[];
}

export interface Change {
  /** Rises with every change in an environment. */
  version: number;
  cause: string;
  changed_at: string;
  subscription?: SubscriptionView;
  grant?: GrantView;
}

export interface ChangePage {
  changes: Change[];
  cursor: string;
  has_more: boolean;
}

export interface CatalogueInput {
  plans: { key: string; name?: string; features?: string[]; price_ids?: string[]; product_ids?: string[] }[];
  ignored_price_ids?: string[];
  ignored_product_ids?: string[];
}

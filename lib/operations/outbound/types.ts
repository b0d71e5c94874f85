import type { Change } from '../../../client/src/types';
import { inReleasedKinds } from '../../billing/feed/released-kinds';

/** An endpoint gets only the types that it has, and one saved by version 0.1.0 has the two that it knew. */
export const WEBHOOK_TYPES = [
  'subscription.changed',
  'purchase.changed',
  'grant.changed',
  'catalogue.changed',
] as const;
export type WebhookType = (typeof WEBHOOK_TYPES)[number];

function typeOf({ subscription, purchase, grant }: Change): WebhookType {
  if (subscription) return 'subscription.changed';
  if (purchase) return 'purchase.changed';
  return grant ? 'grant.changed' : 'catalogue.changed';
}

/** What an endpoint with these types is sent for a change. Without `purchase.changed`, a purchase comes as a grant. */
export function webhookFor(change: Change, types: string[]): { type: WebhookType; change: Change } | null {
  const told = types.includes(typeOf(change)) ? change : inReleasedKinds(change);
  return told && types.includes(typeOf(told)) ? { type: typeOf(told), change: told } : null;
}

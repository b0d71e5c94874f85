/** Without these, answers go wrong. */
export const NEEDED_EVENTS = [
  'subscription.activated',
  'subscription.canceled',
  'subscription.created',
  'subscription.imported',
  'subscription.past_due',
  'subscription.paused',
  'subscription.resumed',
  'subscription.trialing',
  'subscription.updated',
  'customer.created',
  'customer.imported',
  'customer.updated',
];

/** Needed too by a seller whose catalogue has a one-time price. */
export const PURCHASE_EVENTS = ['transaction.completed', 'adjustment.created', 'adjustment.updated'];

/** Needed too once an endpoint gets payment types. */
export const PAYMENT_EVENTS = [...PURCHASE_EVENTS, 'transaction.payment_failed'];

/** These fill the timeline, and warn of refunds and of an expiring API key. */
export const USEFUL_EVENTS = [...PAYMENT_EVENTS, 'api_key.expiring', 'api_key.expired', 'api_key.revoked'];

/** The catch-up asks for no other types. Destinations do not subscribe to them, so they would always look missing. */
export const WANTED_EVENTS = [...NEEDED_EVENTS, ...USEFUL_EVENTS];

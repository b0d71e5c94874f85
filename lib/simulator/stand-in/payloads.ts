import type { Status } from '../../../client/src/types';

// Entities as Paddle's API and webhooks shape them. Only the fields that the stand-in changes are typed.
export interface Entity extends Record<string, unknown> {
  id: string;
  status: string;
  updated_at: string;
}

export interface Price extends Entity {
  product_id: string;
  unit_price: { amount: string; currency_code: string };
}

export interface Item extends Record<string, unknown> {
  quantity: number;
  price: Price;
}

export interface Subscription extends Entity {
  status: Status;
  customer_id: string;
  items: Item[];
  current_billing_period: { starts_at: string; ends_at: string } | null;
  scheduled_change: { action: string; effective_at: string; resume_at: string | null } | null;
  custom_data: Record<string, unknown> | null;
}

export interface Envelope {
  event_id: string;
  event_type: string;
  occurred_at: string;
  notification_id: string;
  data: Entity;
}

function basics(id: string, at: string): Entity {
  return { id, status: 'active', custom_data: null, import_meta: null, created_at: at, updated_at: at };
}

export function productPayload(id: string, at: string, name: string): Entity {
  return { ...basics(id, at), name, type: 'standard', tax_category: 'saas', description: null, image_url: null };
}

export function pricePayload(id: string, at: string, product: Entity, name: string, amount: number): Price {
  return {
    ...basics(id, at),
    product_id: product.id,
    type: 'standard',
    name,
    description: name,
    tax_mode: 'account_setting',
    billing_cycle: { interval: 'month', frequency: 1 },
    trial_period: null,
    unit_price: { amount: String(amount), currency_code: 'EUR' },
    unit_price_overrides: [],
    quantity: { minimum: 1, maximum: 100 },
  };
}

export function customerPayload(id: string, at: string, email: string, name: string | null): Entity {
  return { ...basics(id, at), email, name, locale: 'en', marketing_consent: false };
}

export function itemPayload(at: string, price: Price, product: Entity | undefined, quantity: number): Item {
  return {
    status: 'active',
    quantity,
    recurring: true,
    created_at: at,
    updated_at: at,
    previously_billed_at: at,
    next_billed_at: null,
    trial_dates: null,
    price,
    product,
  };
}

export function subscriptionPayload(id: string, at: string, customerId: string, items: Item[]): Subscription {
  return {
    ...basics(id, at),
    status: 'active',
    customer_id: customerId,
    address_id: id.replace('sub', 'add'),
    business_id: null,
    currency_code: 'EUR',
    started_at: at,
    first_billed_at: at,
    next_billed_at: null,
    paused_at: null,
    canceled_at: null,
    discount: null,
    collection_mode: 'automatic',
    billing_details: null,
    billing_cycle: { interval: 'month', frequency: 1 },
    current_billing_period: null,
    scheduled_change: null,
    custom_data: null,
    items,
  };
}

export function transactionPayload(
  id: string,
  at: string,
  subscription: Subscription,
  origin: string,
  invoiceNumber: string | null,
): Entity {
  const total = String(
    subscription.items.reduce((sum, { price, quantity }) => sum + Number(price.unit_price.amount) * quantity, 0),
  );
  const totals = {
    subtotal: total,
    discount: '0',
    tax: '0',
    total,
    credit: '0',
    credit_to_balance: '0',
    balance: invoiceNumber ? '0' : total,
    grand_total: total,
    fee: null,
    earnings: null,
    currency_code: 'EUR',
  };
  return {
    id,
    status: invoiceNumber ? 'completed' : 'past_due',
    customer_id: subscription.customer_id,
    address_id: subscription.address_id,
    business_id: null,
    custom_data: subscription.custom_data,
    currency_code: 'EUR',
    origin,
    subscription_id: subscription.id,
    invoice_id: null,
    invoice_number: invoiceNumber,
    collection_mode: 'automatic',
    discount_id: null,
    billing_details: null,
    billing_period: subscription.current_billing_period,
    items: subscription.items.map(({ price, quantity }) => ({ price, quantity, proration: null })),
    details: { tax_rates_used: [], totals, payout_totals: null, line_items: [] },
    payments: [
      {
        amount: total,
        status: invoiceNumber ? 'captured' : 'error',
        error_code: invoiceNumber ? null : 'not_enough_balance',
        method_details: null,
        created_at: at,
        captured_at: invoiceNumber ? at : null,
      },
    ],
    checkout: null,
    created_at: at,
    updated_at: at,
    billed_at: at,
    revised_at: null,
  };
}

export function adjustmentPayload(id: string, at: string, transaction: Entity, action: string): Entity {
  const { total } = (transaction.details as { totals: { total: string } }).totals;
  return {
    id,
    action,
    type: 'full',
    status: 'approved',
    transaction_id: transaction.id,
    subscription_id: transaction.subscription_id,
    customer_id: transaction.customer_id,
    reason: 'Asked for by the customer',
    credit_applied_to_balance: null,
    currency_code: 'EUR',
    items: [],
    totals: { subtotal: total, tax: '0', total, fee: '0', earnings: total, currency_code: 'EUR' },
    payout_totals: null,
    created_at: at,
    updated_at: at,
  };
}

export function destinationPayload(id: string, url: string, secret: string, events: string[]): Entity {
  const subscribed_events = events.map((name) => ({
    name,
    description: name,
    group: name.split('.')[0],
    available_versions: [1],
  }));
  return {
    id,
    description: 'Oarlock',
    type: 'url',
    destination: url,
    active: true,
    api_version: 1,
    include_sensitive_fields: false,
    traffic_source: 'platform',
    endpoint_secret_key: secret,
    subscribed_events,
  } as unknown as Entity;
}

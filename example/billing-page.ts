import { type BilledPayment, type BilledSubscription, type Billing, formatMoney } from '../client/src/index.ts';
import { list, page, postButton } from './html.ts';

const dayOf = (time: string): string => new Date(time).toLocaleDateString('en-GB', { dateStyle: 'medium' });

function whatIsNext({ status, scheduled_change, next_billed_at }: BilledSubscription): string {
  if (status === 'canceled' || status === 'paused') return status;
  if (status === 'past_due') return 'your last payment failed';
  if (scheduled_change) return `will ${scheduled_change.action} on ${dayOf(scheduled_change.effective_at)}`;
  if (!next_billed_at) return status;
  return `${status === 'trialing' ? 'trial ends' : 'renews'} on ${dayOf(next_billed_at)}`;
}

function subscriptionLine(subscription: BilledSubscription): string {
  const items = subscription.items.map(({ plan, name, price_id, interval }) => {
    const every = interval && (interval.count === 1 ? interval.unit : `${interval.count} ${interval.unit}s`);
    return `${plan ?? price_id}${name ? ` (${name})` : ''}${every ? `, every ${every}` : ''}`;
  });
  return `${items.join(' + ')}: ${whatIsNext(subscription)}`;
}

function paymentLine({ billed_at, total, currency, refunded }: BilledPayment): string {
  const refund = refunded === '0' ? '' : `, ${formatMoney(refunded, currency)} refunded`;
  return `${dayOf(billed_at)}: ${formatMoney(total, currency)}${refund}`;
}

export function billingPage({ subscriptions, payments }: Billing, emails: string[]): Response {
  const isCustomer = subscriptions.length + payments.length > 0;
  return page(
    'Billing',
    `${isCustomer ? postButton('/portal', 'Cards, invoices and cancelling') : '<p>You are on the free plan.</p>'}
    ${list('Subscriptions', subscriptions.map(subscriptionLine))}${list('Payments', payments.map(paymentLine))}
    ${list('Emails we sent you', emails)}`,
  );
}

import type { SubscriptionState } from '../../paddle/entities';
import type { AdjustmentFacts, TransactionFacts } from '../../paddle/facts';
import { formatDay, formatMoney, sentenceCase } from '../../platform/format';

const SCHEDULED: Record<string, string> = { cancel: 'Cancellation', pause: 'Pause', resume: 'Resumption' };
const BECOMES: Record<string, string> = { cancel: 'canceled', pause: 'paused', resume: 'active' };

function statusPhrase(before: SubscriptionState | undefined, { status }: SubscriptionState): string {
  if (status === 'active')
    return (
      { trialing: 'Trial ended, now paying', past_due: 'Overdue payment recovered', paused: 'Resumed' }[
        before?.status as string
      ] ?? 'Subscription active'
    );
  return { trialing: 'Trial started', past_due: 'Payment overdue', paused: 'Paused', canceled: 'Canceled' }[status];
}

function schedulePhrase(before: SubscriptionState | undefined, after: SubscriptionState): string | false {
  const [was, is] = [before?.scheduled_change, after.scheduled_change];
  const name = (action: string): string => SCHEDULED[action] ?? sentenceCase(action);
  if (is)
    return (
      (was?.action !== is.action || Date.parse(was.effective_at) !== Date.parse(is.effective_at)) &&
      `${name(is.action)} scheduled for ${formatDay(is.effective_at)}`
    );
  return (
    Boolean(was && after.status !== BECOMES[was.action] && after.status !== 'canceled') &&
    `${name(was?.action ?? '')} withdrawn`
  );
}

/** What changed between two states of a subscription, the most important first. */
export function subscriptionPhrases(
  before: SubscriptionState | undefined,
  after: SubscriptionState,
  priceLabel: (id: string) => string,
): string[] {
  const items = (state: SubscriptionState): string =>
    state.items
      .map(({ price_id, quantity }) => `${quantity > 1 ? `${quantity} × ` : ''}${priceLabel(price_id)}`)
      .join(', ');
  const ends = after.current_period?.ends_at;
  return [
    before?.status !== after.status && statusPhrase(before, after),
    schedulePhrase(before, after),
    before ? items(before) !== items(after) && `Items changed to ${items(after)}` : items(after),
    before &&
      ends &&
      Date.parse(ends) !== Date.parse(before.current_period?.ends_at ?? '') &&
      `New billing period, to ${formatDay(ends)}`,
    before && before.customer_id !== after.customer_id && `Moved to customer ${after.customer_id}`,
  ].filter((phrase): phrase is string => Boolean(phrase));
}

function money({ amount, currency }: TransactionFacts | AdjustmentFacts): string | null {
  return amount && currency ? formatMoney(amount, currency) : null;
}

/** Empty for the steps that every payment goes through on its way. */
export function transactionPhrases(eventType: string, facts: TransactionFacts): string[] {
  if (eventType === 'transaction.payment_failed')
    return [
      'Card declined',
      ...[money(facts), facts.error_code && sentenceCase(facts.error_code)].filter((text) => text !== null),
    ];
  if (eventType !== 'transaction.completed') return [];
  if (facts.origin === 'subscription_payment_method_change') return ['Payment method changed'];
  const what =
    { subscription_recurring: 'Renewed', subscription_update: 'Plan changed', subscription_charge: 'One-off charge' }[
      facts.origin as string
    ] ?? 'Purchased';
  return [money(facts) ? `${what}, ${money(facts)} charged` : what];
}

export function adjustmentPhrases(facts: AdjustmentFacts): string[] {
  const action = sentenceCase(facts.action ?? 'adjustment');
  const done =
    {
      Refund: facts.full ? 'Refunded' : 'Partly refunded',
      Chargeback: 'Charged back',
      Credit: 'Credited',
      'Chargeback reverse': 'Chargeback reversed',
    }[action] ?? action;
  const what =
    facts.status === 'approved'
      ? done
      : `${action} ${facts.status === 'pending_approval' ? 'requested' : (facts.status ?? '')}`.trim();
  return [money(facts) ? `${what}, ${money(facts)}` : what];
}

// Whether money has gone back whole. Paddle's `type` says only how a refund was asked for, so amounts decide.
import type { AdjustmentState, Line } from '../../paddle/payments';
import type { Adjustment, Payment } from './payment';

export type ReturnReason = 'refunded' | 'charged_back';

type Adjusted = Pick<Payment, 'state' | 'adjustments'>;

function statesOf({ adjustments }: Adjusted): AdjustmentState[] {
  return adjustments.filter(({ invented }) => !invented).map(({ state }) => state);
}

function count(adjustments: AdjustmentState[], action: string, status: string): number {
  return adjustments.filter((each) => each.action === action && each.status === status).length;
}

/**
 * With a warning, Paddle has already refunded the buyer. A reversal shows twice, in any order: as an adjustment of its
 * own, which does not name the one that it undoes, and as the original's new status.
 */
function isChargedBack(adjustments: AdjustmentState[]): boolean {
  return ['chargeback', 'chargeback_warning'].some((action) => {
    const reversed = count(adjustments, action, 'reversed');
    const reversals = count(adjustments, `${action}_reverse`, 'approved');
    return count(adjustments, action, 'approved') + reversed > Math.max(reversed, reversals);
  });
}

function sumOf(amounts: (string | null)[]): bigint {
  return amounts.reduce((sum, amount) => sum + BigInt(amount ?? 0), 0n);
}

function covers(amounts: (string | null)[], total: string | null | undefined): boolean {
  return BigInt(total ?? 0) > 0n && sumOf(amounts) >= BigInt(total ?? 0);
}

function refundsOf(payment: Adjusted): AdjustmentState[] {
  return statesOf(payment).filter(({ action, status }) => action === 'refund' && status === 'approved');
}

function isRefundedAsOne(payment: Adjusted): boolean {
  const refunds = refundsOf(payment);
  return (
    refunds.some(({ full }) => full) ||
    covers(
      refunds.map(({ total }) => total),
      payment.state?.total,
    )
  );
}

function isLineRefunded(payment: Adjusted, { id, total }: Line): boolean {
  const items = refundsOf(payment).flatMap(({ items }) => items.filter(({ line_id }) => line_id === id));
  return (
    items.some(({ full }) => full) ||
    covers(
      items.map((item) => item.total),
      total,
    )
  );
}

/** Why the money of all these lines has gone back whole, or null if it has not. */
export function returnOf(payment: Adjusted, lines: Line[]): ReturnReason | null {
  if (isChargedBack(statesOf(payment))) return 'charged_back';
  // A free line has no money to go back, so it does not keep the others from counting as whole.
  const paid = lines.some(({ total }) => total !== '0') ? lines.filter(({ total }) => total !== '0') : lines;
  const byLines = paid.length > 0 && paid.every((line) => isLineRefunded(payment, line));
  return byLines || isRefundedAsOne(payment) ? 'refunded' : null;
}

/** How much of what was charged has gone back to the buyer. It is never more than the payment's total. */
export function amountReturned(payment: Adjusted): string {
  const { total, lines = [] } = payment.state ?? {};
  if (!total || BigInt(total) <= 0n) return '0';
  return returnOf(payment, lines) ? total : String(sumOf(refundsOf(payment).map((refund) => refund.total)));
}

/** True if this refund, with those before it, takes the whole payment back. Later ones never change that. */
export function completesRefund(payment: Adjusted, adjustmentId: string): boolean {
  const adjustments = payment.adjustments.filter(({ id, state }) => id <= adjustmentId && state.action === 'refund');
  return returnOf({ ...payment, adjustments }, payment.state?.lines ?? []) === 'refunded';
}

/** What "Money and access" says of a payment whose subscription's money went back whole. */
export interface Returned {
  reason: ReturnReason;
  adjustment_id: string;
  event_id: string | null;
  at: string | null;
  total: string | null;
  currency: string | null;
}

/** A one-time line beside a subscription's is judged by itself, as a purchase. */
export function subscriptionReturnOf(payment: Adjusted): Returned | null {
  const lines = payment.state?.lines ?? [];
  const recurring = lines.filter(({ one_time }) => !one_time);
  const reason = returnOf(payment, recurring.length > 0 ? recurring : lines);
  if (!reason) return null;
  const actions = reason === 'refunded' ? ['refund'] : ['chargeback', 'chargeback_warning'];
  const causes = payment.adjustments.filter(
    ({ state, invented }) => !invented && actions.includes(state.action) && state.status === 'approved',
  );
  const { id, state, marks } = causes.at(-1) as Adjustment;
  const sum = String(sumOf(causes.map((each) => each.state.total)));
  return {
    reason,
    adjustment_id: id,
    event_id: marks.read ? null : (marks.event?.event_id ?? null),
    at: state.created_at,
    total: reason === 'refunded' && sum !== '0' ? sum : state.total,
    currency: state.currency,
  };
}

import { asOf, unionOf } from '../../../client/src/answer';
import type { PurchaseView } from '../../../client/src/types';
import { DAY } from '../../platform/time';
import { isIgnored } from '../catalogue/mapping';
import { linkOf } from '../links/claims';
import type { Payment } from '../mirror/payment';
import { returnOf, type ReturnReason } from '../mirror/refunds';
import type { Rules } from '../rules/rules';

/** A one-time line of a payment, and whose it is. */
export interface Purchase {
  id: string;
  transaction_id: string;
  customer_id: string | null;
  account: string | null;
  resource: string | null;
  price_id: string;
  product_id: string | null;
  quantity: number;
  billed_at: Date;
  /** "canceled" is for a payment that a forced resync found Paddle does not know. */
  ended: ReturnReason | 'canceled' | null;
  /** It grants nothing, and a person should say whether it ought to. */
  unmapped: boolean;
}

/** What PostgreSQL's integer holds. Paddle's own limit on a quantity is lower. */
const LARGEST_QUANTITY = 2 ** 31 - 1;
/** A JavaScript date can be written in RFC 3339 only up to the year 9999. */
const LAST_MOMENT = Date.UTC(9999, 11, 31);

export function purchasesOf(payment: Payment, { mapping, policy }: Rules): Purchase[] {
  const { id: transaction_id, state, provenance } = payment;
  if (!state) return [];
  const link = linkOf(provenance.claims, policy);
  return state.lines
    .filter(({ one_time }) => one_time)
    .map((line) => {
      const ended = provenance.invented ? 'canceled' : returnOf(payment, [line]);
      return {
        id: line.id,
        transaction_id,
        customer_id: state.customer_id,
        account: link?.account ?? null,
        resource: link?.resource ?? null,
        price_id: line.price_id,
        product_id: line.product_id,
        quantity: Math.min(line.quantity, LARGEST_QUANTITY),
        billed_at: new Date(state.billed_at),
        ended,
        unmapped: !ended && !provenance.backfilled && !mapping.oneTime.has(line.price_id) && !isIgnored(mapping, line),
      };
    });
}

/**
 * What sites are told of each purchase, by id. Timed purchases of one plan, for one owner and resource, follow one
 * another, so `purchases` must hold all that may be in such a queue together.
 */
export function purchaseViews(purchases: Purchase[], { mapping }: Rules, now: number): Map<string, PurchaseView> {
  const queueEnds = new Map<string, number>();
  const inOrder = purchases.toSorted((a, b) => a.billed_at.getTime() - b.billed_at.getTime() || (a.id < b.id ? -1 : 1));
  const views = inOrder.map(
    ({ id, transaction_id, customer_id, account, resource, price_id, quantity, billed_at, ended }) => {
      const { plan, days } = mapping.oneTime.get(price_id) ?? {};
      const view: PurchaseView = {
        kind: 'purchase',
        id,
        transaction_id,
        customer_id,
        account,
        resource,
        entitled: Boolean(plan) && !ended,
        reason: ended ?? (plan ? 'purchase' : 'unmapped_price'),
        entitled_until: null,
        queued_until: null,
        plans: plan ? [{ key: plan.key, quantity }] : [],
        features: unionOf(plan?.features ?? []),
      };
      if (!plan || !days || ended) return view;
      const queue = JSON.stringify([plan.key, account, account === null && (customer_id ?? id), resource]);
      const starts = Math.max(queueEnds.get(queue) ?? 0, billed_at.getTime());
      const ends = Math.min(starts + days * DAY, LAST_MOMENT);
      queueEnds.set(queue, ends);
      const queued_until = starts > billed_at.getTime() ? new Date(starts).toISOString() : null;
      return asOf({ ...view, entitled_until: new Date(ends).toISOString(), queued_until }, now);
    },
  );
  return new Map(views.map((view) => [view.id, view]));
}

import { z } from 'zod';
import {
  customData,
  lenient,
  optionalAmount,
  optionalCurrency,
  optionalId,
  optionalWord,
  paddleId,
  timestamp,
} from './fields';
import { detailsOf, price, type PriceDetails, product } from './prices';
import { type Micros, parseMicros } from './timestamp';

export interface Line {
  /** Paddle's `txnitm_` id, by which an adjustment names it. */
  id: string;
  price_id: string;
  product_id: string | null;
  quantity: number;
  /** With tax, in the currency's smallest unit. */
  total: string | null;
  one_time: boolean;
}

/** A completed transaction. Paddle never changes these fields afterwards, not even for a refund. */
export interface PaymentState {
  customer_id: string | null;
  subscription_id: string | null;
  origin: string | null;
  billed_at: string;
  invoice_number: string | null;
  currency: string | null;
  /** What was charged, after credits. */
  total: string | null;
  /** What the customer's credit balance paid, if anything. */
  credit?: string;
  /** What was added to that balance, as a downgrade does, if anything. */
  credit_to_balance?: string;
  lines: Line[];
}

export interface PaddlePayment {
  kind: 'payment';
  id: string;
  updated_at: Micros | null;
  /** When the money was taken. For an invoice or a retried card that is long after `billed_at`. */
  captured_at?: Micros | null;
  state: PaymentState;
  prices: PriceDetails[];
  custom_data: Record<string, unknown> | null;
}

export interface AdjustmentState {
  transaction_id: string;
  customer_id: string | null;
  subscription_id: string | null;
  action: string;
  status: string;
  /** Paddle's `type` is "full". Most refunds of everything are not: they list every line instead. */
  full: boolean;
  created_at: string | null;
  currency: string | null;
  total: string | null;
  items: { line_id: string; full: boolean; total: string | null }[];
}

export interface PaddleAdjustment {
  kind: 'adjustment';
  id: string;
  updated_at: Micros | null;
  state: AdjustmentState;
}

const quantity = z.int().min(0).catch(1);
const unlessZero = optionalAmount.transform((amount) => (amount && Number(amount) !== 0 ? amount : undefined));
const total = lenient(z.object({ total: optionalAmount })).transform((totals) => totals?.total ?? null);

/** One element that cannot be read does not take the others with it. */
function listOf<T>(element: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(lenient(element))
    .catch([])
    .transform((list) => list.filter((each) => each !== null));
}

export const invoiceNumber = lenient(z.string().regex(/^[ -~]{1,100}$/));

/** Newest first. */
const attempts = listOf(
  z.object({
    payment_attempt_id: lenient(z.string().regex(/^[\w-]{1,100}$/)),
    status: optionalWord,
    error_code: optionalWord,
    created_at: lenient(timestamp),
    captured_at: lenient(timestamp),
  }),
);

const transaction = z.object({
  id: paddleId,
  status: z.literal('completed'),
  customer_id: optionalId,
  subscription_id: optionalId,
  origin: optionalWord,
  invoice_number: invoiceNumber,
  currency_code: optionalCurrency,
  billed_at: lenient(timestamp),
  created_at: lenient(timestamp),
  updated_at: lenient(timestamp),
  custom_data: customData,
  payments: attempts,
  items: listOf(z.object({ price, quantity })),
  details: lenient(
    z.object({
      totals: lenient(
        z.object({
          grand_total: optionalAmount,
          total: optionalAmount,
          credit: unlessZero,
          credit_to_balance: unlessZero,
        }),
      ),
      line_items: listOf(z.object({ id: paddleId, price_id: paddleId, quantity, product, totals: total })),
    }),
  ),
});

/** Only `items` says which prices are one-time, and only `line_items` has ids and totals, so the two are joined by price. */
function linesOf({ id, items, details }: z.infer<typeof transaction>): { line: Line; details: PriceDetails }[] {
  const unused = [...(details?.line_items ?? [])];
  return items.map((item, index) => {
    const place = unused.findIndex(({ price_id }) => price_id === item.price.id);
    const [lineItem] = place < 0 ? [] : unused.splice(place, 1);
    const named = detailsOf(item.price, lineItem?.product ?? undefined);
    const line = {
      id: lineItem?.id ?? `${id}_${index}`,
      price_id: named.id,
      product_id: named.product_id,
      quantity: item.quantity,
      total: lineItem?.totals ?? null,
      one_time: named.one_time !== false,
    };
    return { line, details: named };
  });
}

export const paymentSchema: z.ZodType<PaddlePayment> = transaction.transform((data, context) => {
  const billed_at = data.billed_at ?? data.updated_at ?? data.created_at;
  if (!billed_at) {
    context.addIssue('It has no usable billed_at.');
    return z.NEVER;
  }
  const lines = linesOf(data);
  return {
    kind: 'payment',
    id: data.id,
    updated_at: parseMicros(data.updated_at),
    captured_at: parseMicros(data.payments.find(({ captured_at }) => captured_at)?.captured_at),
    state: {
      customer_id: data.customer_id,
      subscription_id: data.subscription_id,
      origin: data.origin,
      billed_at,
      invoice_number: data.invoice_number,
      currency: data.currency_code,
      total: data.details?.totals?.grand_total ?? data.details?.totals?.total ?? null,
      credit: data.details?.totals?.credit,
      credit_to_balance: data.details?.totals?.credit_to_balance,
      // Sorted, because an event and an API read may list the same lines differently.
      lines: [...new Map(lines.map(({ line }) => [line.id, line])).values()].sort((a, b) => (a.id < b.id ? -1 : 1)),
    },
    prices: lines.map(({ details }) => details),
    custom_data: data.custom_data,
  };
});

/** What a `transaction.payment_failed` says. */
export interface FailedAttempt {
  transaction_id: string;
  /** Tells it from the transaction's other attempts. */
  attempt: string | null;
  total: string | null;
  currency: string | null;
  reason: string | null;
  custom_data: Record<string, unknown> | null;
}

export const failedAttemptSchema: z.ZodType<FailedAttempt> = transaction
  .pick({ id: true, currency_code: true, custom_data: true, payments: true, details: true })
  .transform(({ id, currency_code, custom_data, payments, details }) => {
    const failed = payments.find(({ status, error_code }) => status === 'error' || error_code);
    return {
      transaction_id: id,
      attempt: failed?.payment_attempt_id ?? failed?.created_at ?? null,
      total: details?.totals?.grand_total ?? details?.totals?.total ?? null,
      currency: currency_code,
      reason: failed?.error_code ?? null,
      custom_data,
    };
  });

const word = z.string('is missing').regex(/^\w{1,40}$/, 'is not a word');

export const adjustmentSchema: z.ZodType<PaddleAdjustment> = z
  .object({
    id: paddleId,
    transaction_id: paddleId,
    customer_id: optionalId,
    subscription_id: optionalId,
    action: word,
    status: word,
    type: optionalWord,
    currency_code: optionalCurrency,
    created_at: lenient(timestamp),
    updated_at: z.unknown().optional(),
    totals: total,
    items: listOf(z.object({ item_id: paddleId, type: optionalWord, amount: optionalAmount, totals: total })),
  })
  .transform(({ id, updated_at, type, currency_code, totals, items, ...state }) => ({
    kind: 'adjustment',
    id,
    updated_at: parseMicros(updated_at),
    state: {
      ...state,
      full: type === 'full',
      currency: currency_code,
      total: totals,
      items: items
        .map((item) => ({ line_id: item.item_id, full: item.type === 'full', total: item.totals ?? item.amount }))
        .sort((a, b) => (a.line_id < b.line_id ? -1 : 1)),
    },
  }));

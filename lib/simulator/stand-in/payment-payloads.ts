import type { Entity, Price, Subscription } from './payloads';

interface Totals {
  subtotal: string;
  tax: string;
  total: string;
}

export interface LineItem {
  id: string;
  price: Price;
  product: Entity | undefined;
  quantity: number;
}

export interface Transaction extends Entity {
  customer_id: string;
  subscription_id: string | null;
  currency_code: string;
  details: { line_items: { id: string; price_id: string; totals: Totals }[] } & Record<string, unknown>;
}

export interface Sale {
  customer_id: string;
  custom_data: Record<string, unknown> | null;
  origin: string;
  lines: LineItem[];
  subscription?: Subscription;
  /** The start of a trial, which completes a transaction for nothing. */
  free?: boolean;
  /** Null for a payment that was declined. */
  invoice_number: string | null;
}

/** Prices include a fifth in tax, so that a sum which forgets the tax comes out wrong. */
function totalsOf(total: number): Totals {
  const tax = Math.round(total / 6);
  return { subtotal: String(total - tax), tax: String(tax), total: String(total) };
}

export function transactionPayload(id: string, at: string, sale: Sale): Transaction {
  const { customer_id, custom_data, origin, lines, subscription, free, invoice_number } = sale;
  const unitOf = ({ price }: LineItem): number => (free ? 0 : Number(price.unit_price.amount));
  const amountOf = (line: LineItem): number => unitOf(line) * line.quantity;
  const sums = totalsOf(lines.reduce((sum, line) => sum + amountOf(line), 0));
  const currency_code = lines[0]?.price.unit_price.currency_code ?? 'EUR';
  const totals = {
    ...sums,
    discount: '0',
    credit: '0',
    credit_to_balance: '0',
    balance: invoice_number ? '0' : sums.total,
    grand_total: sums.total,
    fee: null,
    earnings: null,
    currency_code,
  };
  const line_items = lines.map((line) => ({
    id: line.id,
    price_id: line.price.id,
    quantity: line.quantity,
    proration: null,
    tax_rate: '0.2',
    unit_totals: { ...totalsOf(unitOf(line)), discount: '0' },
    totals: { ...totalsOf(amountOf(line)), discount: '0' },
    product: line.product,
  }));
  return {
    id,
    status: invoice_number ? 'completed' : 'past_due',
    customer_id,
    address_id: customer_id.replace('ctm', 'add'),
    business_id: null,
    custom_data,
    currency_code,
    origin,
    subscription_id: subscription?.id ?? null,
    invoice_id: null,
    invoice_number,
    collection_mode: 'automatic',
    discount_id: null,
    billing_details: null,
    billing_period: subscription?.current_billing_period ?? null,
    items: lines.map(({ price, quantity }) => ({ price, quantity, proration: null })),
    details: { tax_rates_used: [], totals, payout_totals: null, line_items },
    payments: [
      {
        amount: sums.total,
        status: invoice_number ? 'captured' : 'error',
        error_code: invoice_number ? null : 'not_enough_balance',
        method_details: { type: 'paypal', card: null },
        created_at: at,
        captured_at: invoice_number ? at : null,
      },
    ],
    checkout: null,
    created_at: at,
    updated_at: at,
    billed_at: at,
    revised_at: null,
  };
}

export interface AdjustmentTerms {
  action?: string;
  /** Which lines, by their place, each whole or for an amount. Every line whole, if absent. */
  items?: { line: number; amount?: number }[];
  /** Paddle's default is "partial", even when every line is listed whole. */
  type?: 'full' | 'partial';
}

export function adjustmentPayload(
  id: string,
  at: string,
  transaction: Transaction,
  { action = 'refund', items, type = 'partial' }: AdjustmentTerms,
): Entity {
  const lines = transaction.details.line_items;
  const adjusted = (items ?? lines.map((_, line) => ({ line, amount: undefined }))).map(({ line, amount }, index) => {
    const totals = totalsOf(amount ?? Number(lines[line]?.totals.total));
    return {
      id: `${id.replace('adj', 'adjitm').slice(0, -2)}${String(index).padStart(2, '0')}`,
      item_id: lines[line]?.id,
      type: amount === undefined ? 'full' : 'partial',
      amount: totals.total,
      proration: null,
      totals,
    };
  });
  const totals = totalsOf(adjusted.reduce((sum, { amount }) => sum + Number(amount), 0));
  const { currency_code } = transaction;
  return {
    id,
    action,
    type,
    status: action === 'refund' ? 'pending_approval' : 'approved',
    transaction_id: transaction.id,
    subscription_id: transaction.subscription_id,
    customer_id: transaction.customer_id,
    reason: 'Asked for by the customer',
    credit_applied_to_balance: null,
    currency_code,
    items: adjusted,
    totals: { ...totals, fee: '0', earnings: totals.subtotal, currency_code },
    payout_totals: null,
    created_at: at,
    updated_at: at,
  };
}

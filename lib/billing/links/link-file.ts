import { describeIssue } from '../../platform/problem';
import { damageIn, readTable, type RowError, type TableLayout, type TableRow } from '../../platform/table-file';
import { type Link, linkSchema } from './tokens';

export type LinkRow = GoodRow | RowError;
export interface GoodRow {
  row: number;
  id: string;
  /** A transaction that the row names beside its subscription. */
  transaction_id?: string;
  link: Link;
}

type Column = 'subscription' | 'transaction' | 'customer' | 'id' | 'account' | 'resource';

const ID_COLUMNS = ['subscription', 'transaction', 'customer', 'id'] as const;
const LAYOUT: TableLayout<Column> = {
  headings: {
    subscription: /^(paddle)?(subscription|sub)(id)?$/,
    transaction: /^(paddle)?(transaction|txn)(id)?$/,
    customer: /^(paddle)?customer(id)?$/,
    id: /^((paddle)?id|subscription(id)?orcustomerid)$/,
    account: /^account(id)?$/,
    resource: /^resource(id)?(optional)?$/,
  },
  isHeader: (columns) => columns.has('account') && ID_COLUMNS.some((name) => columns.has(name)),
  expected: 'subscription_id, transaction_id or customer_id; account; and optionally resource',
};

function readRow({ row, cells, error }: TableRow<Column>): LinkRow {
  if (error) return { row, error };
  const id = (cells.subscription || cells.transaction || cells.customer || cells.id).toLowerCase();
  const { account, resource } = cells;
  if (!/^(sub|txn|ctm)_\w{1,100}$/.test(id))
    return {
      row,
      error: id
        ? `"${id.slice(0, 60)}" is not a subscription, transaction or customer id.`
        : 'It has no subscription, transaction or customer id.',
    };
  if (!account) return { row, error: 'It has no account.' };
  const damage = damageIn(account) ?? damageIn(resource);
  if (damage) return { row, error: damage };
  const link = linkSchema.safeParse({ account, resource: resource || null });
  if (!link.success) return { row, error: `${describeIssue(link.error)}.` };
  const transaction = cells.transaction.toLowerCase();
  const beside = transaction !== id && /^txn_\w{1,100}$/.test(transaction);
  return { row, id, link: link.data, ...(beside && { transaction_id: transaction }) };
}

export function readLinkFile(file: Buffer): LinkRow[] {
  return readTable(file, LAYOUT).rows.map(readRow);
}

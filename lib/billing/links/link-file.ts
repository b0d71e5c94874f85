import { type Options, parse } from 'csv-parse/sync';
import { type Link, linkSchema } from './tokens';
import { formatNumber } from '../../platform/format';
import { describeIssue, messageOf, Problem } from '../../platform/problem';

export const LARGEST_FILE_BYTES = 2 * 1024 * 1024;
export const TOO_LARGE = 'The file is larger than 2 MiB. Split it and upload each part.';
export const MOST_ROWS = 20_000;

/** `row` counts as a spreadsheet does, from the top of the file. */
export type LinkRow = GoodRow | RowError;
export interface GoodRow {
  row: number;
  id: string;
  /** A transaction that the row names beside its subscription. */
  transaction_id?: string;
  link: Link;
}
export interface RowError {
  row: number;
  error: string;
}

const SEPARATORS = [',', ';', '\t', '|'];
const HEADER_WITHIN_ROWS = 30;
const HEADINGS = {
  subscription: /^(paddle)?(subscription|sub)(id)?$/,
  transaction: /^(paddle)?(transaction|txn)(id)?$/,
  customer: /^(paddle)?customer(id)?$/,
  id: /^((paddle)?id|subscription(id)?orcustomerid)$/,
  account: /^account(id)?$/,
  resource: /^resource(id)?(optional)?$/,
};
type Columns = Record<keyof typeof HEADINGS, number>;

function rowsIn(file: Buffer, options: Pick<Options, 'delimiter' | 'to' | 'skip_records_with_error'>): string[][] {
  return parse(file, {
    bom: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ...options,
  });
}

function columnsIn(cells: string[]): Columns | null {
  const names = cells.map((cell) => cell.toLowerCase().replace(/[^a-z]/g, ''));
  const found = Object.entries(HEADINGS).map(([name, pattern]) => [
    name,
    names.findIndex((each) => pattern.test(each)),
  ]);
  const columns = Object.fromEntries(found) as Columns;
  if (columns.account < 0 || Math.max(columns.subscription, columns.transaction, columns.customer, columns.id) < 0)
    return null;
  const twice = Object.entries(HEADINGS).find(([, pattern]) => names.filter((name) => pattern.test(name)).length > 1);
  if (twice) throw new Problem('invalid_request', `The header has two ${twice[0]} columns. Remove one.`);
  return columns;
}

function findHeader(file: Buffer): { separator: string; index: number; columns: Columns; width: number } {
  for (const separator of SEPARATORS) {
    const top = rowsIn(file.subarray(0, 65_536), {
      delimiter: separator,
      to: HEADER_WITHIN_ROWS,
      skip_records_with_error: true,
    });
    for (const [index, cells] of top.entries()) {
      const columns = columnsIn(cells);
      if (columns) return { separator, index, columns, width: cells.length };
    }
  }
  throw new Problem(
    'invalid_request',
    'No header was found. The file must be saved as CSV UTF-8, with a row that names the columns: subscription_id, transaction_id or customer_id; account; and optionally resource.',
  );
}

function readRow(cells: string[], row: number, columns: Columns, width: number): LinkRow {
  const cell = (name: keyof Columns): string => cells[columns[name]]?.trim() ?? '';
  const id = (cell('subscription') || cell('transaction') || cell('customer') || cell('id')).toLowerCase();
  const [account, resource] = [cell('account'), cell('resource')];
  if (cells.slice(width).some((extra) => extra.trim()))
    return { row, error: 'It has more cells than the header. Put quotes around a value that holds the separator.' };
  if (!/^(sub|txn|ctm)_\w{1,100}$/.test(id))
    return {
      row,
      error: id
        ? `"${id.slice(0, 60)}" is not a subscription, transaction or customer id.`
        : 'It has no subscription, transaction or customer id.',
    };
  if (!account) return { row, error: 'It has no account.' };
  if (`${account}${resource}`.includes('\uFFFD'))
    return { row, error: 'It is not UTF-8 text. Save the file as CSV UTF-8.' };
  const rounded = [account, resource].find((value) => /^\d([.,]\d+)?E\+\d+$/.test(value));
  if (rounded)
    return {
      row,
      error: `A spreadsheet has rounded an id to ${rounded}. Format the column as text and fill it again.`,
    };
  const link = linkSchema.safeParse({ account, resource: resource || null });
  if (!link.success) return { row, error: `${describeIssue(link.error)}.` };
  const transaction = cell('transaction').toLowerCase();
  const beside = transaction !== id && /^txn_\w{1,100}$/.test(transaction);
  return { row, id, link: link.data, ...(beside && { transaction_id: transaction }) };
}

export function readLinkFile(file: Buffer): LinkRow[] {
  if (file.length > LARGEST_FILE_BYTES) throw new Problem('too_large', TOO_LARGE);
  const { separator, index, columns, width } = findHeader(file);
  let table: string[][];
  try {
    table = rowsIn(file, { delimiter: separator, to: 10 * MOST_ROWS });
  } catch (error) {
    throw new Problem('invalid_request', `The file is not valid CSV. ${messageOf(error)}.`);
  }
  const filled = table
    .map((cells, place) => ({ cells, row: place + 1 }))
    .filter(({ cells, row }) => row > index + 1 && cells.some((cell) => cell.trim()));
  if (filled.length > MOST_ROWS || table.length >= 10 * MOST_ROWS)
    throw new Problem(
      'too_large',
      `The file has more than ${formatNumber(MOST_ROWS)} rows. Split it and upload each part.`,
    );
  if (filled.length === 0) throw new Problem('invalid_request', 'The file has a header but no rows.');
  return filled.map(({ cells, row }) => readRow(cells, row, columns, width));
}

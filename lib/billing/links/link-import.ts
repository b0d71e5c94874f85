import type { Scope } from '../../admin/audit';
import { chunksOf } from '../../platform/page';
import { withLock } from '../lock';
import type { Link } from './tokens';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { RowError } from '../../platform/table-file';
import { type GoodRow, readLinkFile } from './link-file';
import { isTransactionId } from './linkable';
import { writeLinks, writePaymentLinks } from './links';

export interface PlannedLink extends Link {
  row: number;
  /** A subscription's or a transaction's. */
  id: string;
  /** The account it has now. */
  was: string | null;
  unchanged: boolean;
}

export interface LinkPlan {
  links: PlannedLink[];
  errors: RowError[];
}

interface Held {
  id: string;
  customer_id: string | null;
  account: string | null;
  resource: string | null;
}

function groupBy<T>(items: T[], keysOf: (item: T) => string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items)
    for (const key of keysOf(item))
      groups
        .set(key, groups.get(key) ?? [])
        .get(key)
        ?.push(item);
  return groups;
}

/** The subscriptions, and the payments with a purchase, that have these ids or belong to these customers. */
function findHeld(environment: Environment, ids: string[]): Promise<Held[]> {
  return db().$queryRaw`
    SELECT id, customer_id, account, resource FROM subscriptions
    WHERE environment = ${environment}::environment AND (id = ANY(${ids}::text[]) OR customer_id = ANY(${ids}::text[]))
    UNION SELECT transaction_id, customer_id, account, resource FROM purchases
    WHERE environment = ${environment}::environment AND (transaction_id = ANY(${ids}::text[]) OR customer_id = ANY(${ids}::text[]))
    ORDER BY id`;
}

function soughtBy(id: string): string {
  if (isTransactionId(id)) return 'one-time purchase';
  return id.startsWith('ctm_') ? 'subscription or purchase' : 'subscription';
}

/** A customer's row links all of their subscriptions and purchases, except any that has a row of its own. */
export async function planLinks(environment: Environment, file: Buffer): Promise<LinkPlan> {
  const rows = readLinkFile(file);
  const errors = rows.filter((row) => 'error' in row);
  const good = rows.filter((row) => 'id' in row);
  const named = good.flatMap(({ id, transaction_id }) => (transaction_id ? [id, transaction_id] : [id]));
  const held = groupBy(await findHeld(environment, named), ({ id, customer_id }) =>
    customer_id ? [id, customer_id] : [id],
  );
  // Most of a subscription's transactions have no purchase, so one named beside it counts only if it has.
  const byId = groupBy(good, ({ id, transaction_id }) =>
    transaction_id && held.has(id) && held.has(transaction_id) ? [id, transaction_id] : [id],
  );

  const links: PlannedLink[] = [];
  for (const [id, group] of byId) {
    const { row, link } = group[0] as GoodRow;
    const other = group.find((each) => each.link.account !== link.account || each.link.resource !== link.resource);
    const found = held.get(id);
    if (other || !found) {
      const error = other
        ? `Rows ${row} and ${other.row} link ${id} differently.`
        : `No ${soughtBy(id)} in ${environment} matches ${id}. Import from Paddle first.`;
      errors.push(...group.map((each) => ({ row: each.row, error })));
      continue;
    }
    for (const each of found.filter((one) => one.id === id || !byId.has(one.id))) {
      links.push({
        row,
        id: each.id,
        ...link,
        was: each.account,
        unchanged: each.account === link.account && each.resource === link.resource,
      });
    }
  }
  return { links, errors: errors.sort((a, b) => a.row - b.row) };
}

/** Rows with errors are left out. Each page takes the lock for itself, so deliveries go on meanwhile. */
export async function importLinks({ environment, actor }: Scope, plan: LinkPlan): Promise<void> {
  for (const page of chunksOf(plan.links, 200)) {
    const chunk = page.map(({ id, account, resource }) => [id, { account, resource }] as const);
    const subscriptions = new Map(chunk.filter(([id]) => !isTransactionId(id)));
    const payments = new Map(chunk.filter(([id]) => isTransactionId(id)));
    if (subscriptions.size > 0) await withLock(environment, (lock) => writeLinks(lock, actor, subscriptions));
    if (payments.size > 0) await withLock(environment, (lock) => writePaymentLinks(lock, actor, payments));
  }
}

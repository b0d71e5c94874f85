import type { Scope } from '../../admin/audit';
import { chunksOf } from '../../platform/page';
import { withLock } from '../lock';
import type { Link } from './tokens';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { type LinkRow, readLinkFile, type RowError } from './link-file';
import { writeLinks } from './links';

export interface PlannedLink extends Link {
  row: number;
  subscription_id: string;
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
  customer_id: string;
  account: string | null;
  resource: string | null;
}

type GoodRow = Exclude<LinkRow, RowError>;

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

/** A customer's row links all of their subscriptions, except any that has a row of its own. */
export async function planLinks(environment: Environment, file: Buffer): Promise<LinkPlan> {
  const rows = readLinkFile(file);
  const errors = rows.filter((row) => 'error' in row);
  const byId = groupBy(
    rows.filter((row): row is GoodRow => 'id' in row),
    ({ id }) => [id],
  );
  const ids = [...byId.keys()];
  const held = await db().$queryRaw<Held[]>`
    SELECT id, customer_id, account, resource FROM subscriptions
    WHERE environment = ${environment}::environment AND (id = ANY(${ids}::text[]) OR customer_id = ANY(${ids}::text[])) ORDER BY id`;
  const subscriptions = groupBy(held, ({ id, customer_id }) => [id, customer_id]);

  const links: PlannedLink[] = [];
  for (const [id, group] of byId) {
    const { row, link } = group[0] as GoodRow;
    const other = group.find((each) => each.link.account !== link.account || each.link.resource !== link.resource);
    const found = subscriptions.get(id);
    if (other || !found) {
      const error = other
        ? `Rows ${row} and ${other.row} link ${id} differently.`
        : `No subscription in ${environment} matches ${id}. Import from Paddle first.`;
      errors.push(...group.map((each) => ({ row: each.row, error })));
      continue;
    }
    for (const each of found.filter((subscription) => subscription.id === id || !byId.has(subscription.id))) {
      links.push({
        row,
        subscription_id: each.id,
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
    const chunk = page.map(
      ({ subscription_id, account, resource }) => [subscription_id, { account, resource }] as const,
    );
    await withLock(environment, (lock) => writeLinks(lock, actor, new Map(chunk)));
  }
}

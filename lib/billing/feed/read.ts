import { withKind } from '../../../client/src/kind';
import type { Change, ChangePage, Holding } from '../../../client/src/types';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { Problem } from '../../platform/problem';
import { sql } from '../../platform/sql';

export interface Head {
  environment: Environment;
  /** Changes with a restore, after which old cursors mean nothing. */
  epoch: string;
  version: number;
}

interface Row {
  version: number;
  cause: string;
  at: Date;
  view: Holding;
}

const COLUMNS = sql`version::float8 AS version, cause, at, view`;

function toChange({ version, cause, at, view: stored }: Row): Change {
  const view = withKind<Holding>(stored);
  return {
    version,
    cause,
    changed_at: at.toISOString(),
    ...(view.kind === 'subscription' ? { subscription: view } : { grant: view }),
  };
}

export function readHeads(): Promise<Head[]> {
  return db().$queryRaw`SELECT environment, feed_epoch AS epoch, feed_head::float8 AS version FROM environments`;
}

export async function readHead(environment: Environment): Promise<Head> {
  return (await readHeads()).find((head) => head.environment === environment) as Head;
}

export async function changesAfter(environment: Environment, version: number, limit: number): Promise<Change[]> {
  const rows = await db().$queryRaw<Row[]>(sql`SELECT ${COLUMNS} FROM changes
    WHERE environment = ${environment}::environment AND version > ${version} ORDER BY changes.version LIMIT ${limit}`);
  return rows.map(toChange);
}

/** Only the changes that still stand, so a new reader's first sync does not grow with history. */
async function standingChanges(
  environment: Environment,
  after: number,
  until: number,
  limit: number,
): Promise<Change[]> {
  const within = sql`environment = ${environment}::environment AND version > ${after} AND version <= ${until} ORDER BY version LIMIT ${limit}`;
  const rows = await db().$queryRaw<Row[]>(sql`SELECT ${COLUMNS} FROM changes
    WHERE environment = ${environment}::environment AND version = ANY(ARRAY(
      (SELECT version FROM subscriptions WHERE ${within}) UNION ALL (SELECT version FROM grants WHERE ${within})))
    ORDER BY changes.version LIMIT ${limit}`);
  return rows.map(toChange);
}

/** A cursor is `epoch.version`, followed during a first sync by the version at which that began. */
function parseCursor(cursor: string | undefined, head: Head): { after: number; until: number } {
  if (cursor === undefined) return { after: 0, until: head.version };
  const [, epoch, after, until = 0] = /^([0-9a-f]{8})\.(\d{1,16})(?:\.(\d{1,16}))?$/.exec(cursor) ?? [];
  if (!epoch) throw new Problem('invalid_request', 'after: is not a cursor from this feed');
  if (epoch !== head.epoch || Math.max(Number(after), Number(until)) > head.version) {
    throw new Problem('gone', 'This cursor is from before a restore, or from another feed. Start again without one.');
  }
  return { after: Number(after), until: Number(until) };
}

export async function readChanges(head: Head, cursor: string | undefined, limit: number): Promise<ChangePage> {
  const { after, until } = parseCursor(cursor, head);
  const found = after < until ? await standingChanges(head.environment, after, until, limit + 1) : [];
  if (found.length <= limit)
    found.push(...(await changesAfter(head.environment, Math.max(after, until), limit + 1 - found.length)));
  const changes = found.slice(0, limit);
  const has_more = found.length > limit;
  const last = changes.at(-1)?.version ?? after;
  const position = has_more && last < until ? `${last}.${until}` : Math.max(last, until);
  return { changes, cursor: `${head.epoch}.${position}`, has_more };
}

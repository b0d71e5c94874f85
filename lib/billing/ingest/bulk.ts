import { z } from 'zod';
import { audit, type Scope } from '../../admin/audit';
import { withLock } from '../lock';
import { type Counts, total } from '../journal/counts';
import type { EventFilter } from '../journal/filter';
import { countEvents, listEvents } from '../journal/read';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { plural } from '../../platform/format';
import type { BulkAction } from '../../platform/generated/client';
import { newId } from '../../platform/ids';
import { isDue, sendJob, wakeWorker } from '../../platform/jobs';
import { parse, Problem } from '../../platform/problem';
import { shutdown } from '../../platform/signals';
import { sql } from '../../platform/sql';
import { noteSchema } from '../../platform/text';
import { fromNow, MINUTE, now, SECOND } from '../../platform/time';
import { closeEvents } from './close';
import { replayEvents } from './replay';

export const bulkKindSchema = z.enum(['replay', 'dismiss', 'void']);
export type BulkKind = z.infer<typeof bulkKindSchema>;

export interface BulkProgress {
  total: number;
  done: number;
  outcomes: Counts;
  finished: boolean;
}

/** pg-boss cannot tell a long job from one whose instance was killed, so each page renews a lease on the row. */
const LEASE_MS = 30 * SECOND;

export const BULK_WAITING = sql`finished_at IS NULL AND (leased_until IS NULL OR ${isDue('leased_until', LEASE_MS)})`;

export async function startBulk(
  scope: Scope,
  action: BulkKind,
  filter: EventFilter,
  givenNote: string,
): Promise<string> {
  const note = action === 'replay' ? null : parse(noteSchema, givenNote);
  const count = await countEvents(scope.environment, filter);
  if (count === 0) throw new Problem('conflict', 'No event matches any more.');
  const id = newId('blk');
  await db().$transaction(async (tx) => {
    // Events are dated by the database, and the two times are compared to the millisecond.
    const [{ created_at }] = await tx.$queryRaw<[{ created_at: Date }]>`SELECT clock_timestamp() AS created_at`;
    await tx.bulkAction.create({
      data: {
        id,
        environment: scope.environment,
        actor: scope.actor,
        action,
        filter,
        note,
        total: count,
        outcomes: {},
        created_at,
      },
    });
    await sendJob(tx, 'bulk', {});
    await audit(
      tx,
      scope,
      `events.bulk_${action}`,
      filter.cause ?? filter.id,
      [plural(count, 'event'), note].filter(Boolean).join(': '),
    );
  });
  wakeWorker();
  return id;
}

export async function bulkProgress(environment: Environment, id: string): Promise<BulkProgress> {
  const bulk = await db().bulkAction.findFirst({ where: { environment, id } });
  if (!bulk) throw new Problem('not_found', 'There is no such bulk action.');
  const outcomes = bulk.outcomes as Counts;
  return { total: bulk.total, done: total(outcomes), outcomes, finished: bulk.finished_at !== null };
}

async function act({ environment, action, note }: BulkAction, ids: string[]): Promise<[string, number][]> {
  if (action === 'replay') return [...(await replayEvents(environment, ids)).values()].map((outcome) => [outcome, 1]);
  const closed = await withLock(environment, (lock) =>
    closeEvents(lock, action as 'dismiss' | 'void', ids, note ?? ''),
  );
  return [
    [action === 'void' ? 'voided' : 'dismissed', closed],
    ['skipped', ids.length - closed],
  ];
}

/** What arrived after the person saw the count is not theirs to close. A time in the future is a wrong clock's. */
function arrivedLater(receivedAt: Date, { created_at }: BulkAction): boolean {
  return receivedAt > created_at && receivedAt < fromNow(MINUTE);
}

/** Saves its place after each page, so that any instance can carry on. */
async function carryOut(claimed: BulkAction): Promise<void> {
  let bulk = claimed;
  while (!bulk.finished_at && !shutdown().signal.aborted) {
    const { rows, next } = await listEvents(
      bulk.environment,
      bulk.filter as EventFilter,
      bulk.cursor ?? undefined,
      100,
    );
    const ids = rows.filter(({ received_at }) => !arrivedLater(received_at, claimed)).map(({ event_id }) => event_id);
    const outcomes = bulk.outcomes as Counts;
    for (const [outcome, count] of await act(bulk, ids))
      if (count > 0) outcomes[outcome] = (outcomes[outcome] ?? 0) + count;
    bulk = await db().bulkAction.update({
      where: { id: bulk.id },
      data: { outcomes, cursor: next, leased_until: fromNow(LEASE_MS), finished_at: next ? null : now() },
    });
  }
}

export async function runBulkActions(): Promise<void> {
  while (!shutdown().signal.aborted) {
    const [claimed] = await db().$queryRaw<BulkAction[]>(sql`
      UPDATE bulk_actions SET leased_until = ${fromNow(LEASE_MS)}, created_at = least(created_at, now())
      WHERE id = (SELECT id FROM bulk_actions WHERE ${BULK_WAITING} ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *`);
    if (!claimed) return;
    await carryOut(claimed);
  }
}

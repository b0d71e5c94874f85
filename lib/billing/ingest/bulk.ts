import { z } from 'zod';
import { audit, type Scope } from '../../admin/audit';
import { withLock } from '../lock';
import { type Counts, total } from '../journal/counts';
import type { EventFilter } from '../journal/filter';
import { countEvents, listEvents } from '../journal/read';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { plural } from '../../platform/format';
import type { BulkAction, Prisma } from '../../platform/generated/client';
import { newId } from '../../platform/ids';
import { parse, Problem } from '../../platform/problem';
import { shutdown } from '../../platform/signals';
import { noteSchema } from '../../platform/text';
import { fromNow, SECOND } from '../../platform/time';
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

const LEASE_MS = 30 * SECOND;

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
      },
    });
    await audit(
      tx,
      scope,
      `events.bulk_${action}`,
      filter.cause ?? filter.id,
      [plural(count, 'event'), note].filter(Boolean).join(': '),
    );
  });
  return id;
}

export async function bulkProgress(environment: Environment, id: string): Promise<BulkProgress> {
  const bulk = await db().bulkAction.findFirst({ where: { environment, id } });
  if (!bulk) throw new Problem('not_found', 'There is no such bulk action.');
  const outcomes = bulk.outcomes as Counts;
  return { total: bulk.total, done: total(outcomes), outcomes, finished: bulk.finished_at !== null };
}

function unclaimed(): Prisma.BulkActionWhereInput {
  return { finished_at: null, OR: [{ leased_until: null }, { leased_until: { lt: new Date() } }] };
}

export function nextBulk(): Promise<BulkAction | null> {
  return db().bulkAction.findFirst({ where: unclaimed(), orderBy: { id: 'asc' } });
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

/** Saves its place after each page, so that any instance can carry on. */
export async function runNextBulk(): Promise<void> {
  const id = (await nextBulk())?.id;
  if (!id) return;
  let [bulk] = await db().bulkAction.updateManyAndReturn({
    where: { id, ...unclaimed() },
    data: { leased_until: fromNow(LEASE_MS) },
  });
  while (bulk && !bulk.finished_at && !shutdown().signal.aborted) {
    const { rows, next } = await listEvents(
      bulk.environment,
      bulk.filter as EventFilter,
      bulk.cursor ?? undefined,
      100,
    );
    // What arrived after the person saw the count is not theirs to close.
    const { created_at } = bulk;
    const ids = rows.filter(({ received_at }) => received_at <= created_at).map(({ event_id }) => event_id);
    const outcomes = bulk.outcomes as Counts;
    for (const [outcome, count] of await act(bulk, ids))
      if (count > 0) outcomes[outcome] = (outcomes[outcome] ?? 0) + count;
    bulk = await db().bulkAction.update({
      where: { id },
      data: { outcomes, cursor: next, leased_until: fromNow(LEASE_MS), finished_at: next ? null : new Date() },
    });
  }
}

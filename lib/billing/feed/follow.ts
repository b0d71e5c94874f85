import { once } from 'node:events';
import type { ChangePage } from '../../../client/src/types';
import type { Environment } from '../../platform/environment';
import { withDeadline } from '../../platform/faults';
import { ANSWER_WITHIN_MS } from '../../platform/http';
import { shared } from '../../platform/shared';
import { feedSignal, shutdown } from '../../platform/signals';
import { type Head, readChanges, readHead, readHeads } from './read';

const POLL_MS = 200;

interface Waiter {
  seen: Head;
  wake: () => void;
}

/** One loop watches for all of a process's waiting readers, and holds a connection only while it asks. */
async function watch(waiters: Set<Waiter>): Promise<void> {
  while (waiters.size > 0) {
    const next = once(feedSignal(), 'changed', { signal: AbortSignal.timeout(POLL_MS) }).catch(() => undefined);
    const heads = await withDeadline(ANSWER_WITHIN_MS, readHeads()).catch(() => []);
    for (const { seen, wake } of waiters) {
      const head = heads.find(({ environment }) => environment === seen.environment);
      // With the database gone they wake too, to be told so.
      if (!head || head.version > seen.version || head.epoch !== seen.epoch || shutdown().signal.aborted) wake();
    }
    await next;
  }
}

function nextChange(seen: Head, ms: number, signal: AbortSignal): Promise<void> {
  const state = shared('feed waiters', () => ({ waiters: new Set<Waiter>(), watching: false }));
  return new Promise((resolve) => {
    const waiter = {
      seen,
      wake(): void {
        state.waiters.delete(waiter);
        clearTimeout(timer);
        resolve();
      },
    };
    const timer = setTimeout(() => waiter.wake(), ms);
    signal.addEventListener('abort', () => waiter.wake(), { once: true });
    state.waiters.add(waiter);
    if (state.watching) return;
    state.watching = true;
    void watch(state.waiters).finally(() => (state.watching = false));
  });
}

/** Holds an empty answer for up to `waitMs`. */
export async function followChanges(
  environment: Environment,
  query: { after?: string; limit: number; waitMs: number },
  signal: AbortSignal,
): Promise<ChangePage> {
  async function read(cursor: string | undefined): Promise<{ head: Head; page: ChangePage }> {
    const head = await readHead(environment);
    return { head, page: await readChanges(head, cursor, query.limit) };
  }
  const { head, page } = await withDeadline(ANSWER_WITHIN_MS, read(query.after));
  if (page.changes.length > 0 || query.waitMs === 0) return page;
  await nextChange(head, query.waitMs, signal);
  return (await withDeadline(ANSWER_WITHIN_MS, read(page.cursor))).page;
}

import { reasonFor } from '../isolate';
import { replaysWrite } from '../journal/replays';
import { withLock } from '../lock';
import { verdict } from '../journal/states';
import { deliveriesWrite, insertEvents, scheduleRetry, verdictsWrite } from '../journal/write';
import type { Environment } from '../../platform/environment';
import { isUnavailable } from '../../platform/faults';
import { logFault } from '../../platform/log';
import { together } from '../../platform/sql';
import { deliveryRowsOf, eventRowOf, isAboutErased } from './arrival';
import type { Arrival, Replay } from './entries';
import { loadCustomersOf } from './load';

/**
 * Marks an event as failed, in a transaction of its own, after the one that threw was rolled back. A row that another
 * program has locked is no fault of the event's, so that error is thrown again.
 */
export async function recordFailure(environment: Environment, entry: Arrival | Replay, error: unknown): Promise<void> {
  if (isUnavailable(error)) throw error;
  logFault('event failed', error);
  const { event_id } = entry.event;
  const failed = verdict('failed', reasonFor(error));
  await withLock(environment, async (lock) => {
    if (entry.kind === 'arrival') {
      const erased = isAboutErased(entry, await loadCustomersOf(lock, [entry]));
      await insertEvents(lock.tx, environment, [eventRowOf(entry, failed, erased)]);
      await together(lock.tx, [deliveriesWrite(environment, deliveryRowsOf(entry, 'failed'))]);
    } else {
      // An event that has been applied before is no less so because a replay of it failed.
      const unapplied = await lock.tx.event.count({
        where: { environment, event_id, state: { in: ['failed', 'invalid'] } },
      });
      await together(lock.tx, [
        replaysWrite(environment, lock.now, [{ event_id, actor: entry.actor, verdict: failed }]),
        verdictsWrite(environment, unapplied ? [{ event_id, ...failed }] : [], 'later'),
      ]);
    }
    await scheduleRetry(lock.tx, environment, event_id);
  });
}

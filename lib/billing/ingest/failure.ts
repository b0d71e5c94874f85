import { withLock } from '../lock';
import { verdict } from '../journal/states';
import { deliveriesWrite, insertEvents, scheduleRetry, verdictsWrite } from '../journal/write';
import type { Environment } from '../../platform/environment';
import { isLocked, isUnavailable } from '../../platform/faults';
import { logFault } from '../../platform/log';
import { messageOf } from '../../platform/problem';
import { together } from '../../platform/sql';
import { storable } from '../../platform/text';
import { deliveryOf, journalEntry } from './apply';
import { openDraft } from './draft';
import type { Arrival, Replay } from './entries';

/** Whether trying a failed batch one entry at a time could save any of it. */
export function mayBeOneEntrysFault(error: unknown): boolean {
  return isLocked(error) || !isUnavailable(error);
}

function reasonFor(error: unknown): string {
  return storable(messageOf(error).replace(/^Raw query failed\. Code: `\w+`\. Message: `(.*)`$/, '$1'));
}

/** In a transaction of its own, after the one that threw was rolled back. */
export async function recordFailure(environment: Environment, entry: Arrival | Replay, error: unknown): Promise<void> {
  logFault('event failed', error);
  const { event_id } = entry.event;
  const failed = verdict('failed', reasonFor(error));
  await withLock(environment, async (lock) => {
    if (entry.kind === 'arrival') {
      await insertEvents(lock.tx, environment, [journalEntry(await openDraft(lock, [entry]), entry, failed)]);
      await together(lock.tx, [deliveriesWrite(environment, deliveryOf(entry, 'failed'))]);
    } else if (await lock.tx.event.count({ where: { environment, event_id, voided: false } })) {
      await together(lock.tx, [verdictsWrite(environment, [{ event_id, ...failed }])]);
    }
    await scheduleRetry(lock.tx, environment, event_id);
  });
}

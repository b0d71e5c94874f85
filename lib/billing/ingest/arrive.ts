import { withLock } from '../lock';
import { stillWanted, type Waiting } from '../../platform/batcher';
import type { Environment } from '../../platform/environment';
import { isUnavailable } from '../../platform/faults';
import { apply } from './apply';
import type { Arrival, Outcome } from './entries';
import { mayBeOneEntrysFault, recordFailure } from './failure';

/** One transaction for all. If it fails they go one by one, so that a bad event harms only itself. */
export async function settleArrivals(environment: Environment, batch: Waiting<Arrival, Outcome>[]): Promise<void> {
  try {
    const outcomes = await withLock(environment, (lock) =>
      apply(
        lock,
        batch.map(({ input }) => input),
      ),
    );
    batch.forEach(({ resolve }, index) => resolve(outcomes[index] as Outcome));
  } catch (error) {
    const [only] = batch;
    if (only && batch.length === 1) {
      if (isUnavailable(error)) throw error;
      await recordFailure(environment, only.input, error);
      only.resolve('failed');
      return;
    }
    if (!mayBeOneEntrysFault(error)) throw error;
    for (const waiting of batch) {
      if (stillWanted(waiting)) await settleArrivals(environment, [waiting]).catch(waiting.reject);
    }
  }
}

/** The same for events that nobody is waiting on. */
export async function applyArrivals(environment: Environment, arrivals: Arrival[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const errors: unknown[] = [];
  const batch = arrivals.map((input, index): Waiting<Arrival, Outcome> => ({
    input,
    deadline: Infinity,
    resolve: (outcome) => (outcomes[index] = outcome),
    reject: (error) => errors.push(error),
  }));
  if (batch.length > 0) await settleArrivals(environment, batch);
  if (errors.length > 0) throw errors[0];
  return outcomes;
}

import { stillWanted, type Waiting } from '../../platform/batcher';
import type { Environment } from '../../platform/environment';
import { isolatingFaults } from '../isolate';
import { withLock } from '../lock';
import { apply } from './apply';
import type { Arrival, Outcome } from './entries';
import { recordFailure } from './failure';

/** Applies waiting arrivals in one transaction, and answers each only once that has committed. */
export function settleArrivals(environment: Environment, batch: Waiting<Arrival, Outcome>[]): Promise<void> {
  return isolatingFaults(
    batch,
    async (some) => {
      const wanted = some.filter(stillWanted);
      if (wanted.length === 0) return;
      const outcomes = await withLock(environment, (lock) =>
        apply(
          lock,
          wanted.map(({ input }) => input),
        ),
      );
      wanted.forEach(({ resolve }, index) => resolve(outcomes[index] as Outcome));
    },
    ({ input, resolve, reject }, error) =>
      recordFailure(environment, input, error).then(() => resolve('failed'), reject),
  );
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
  await settleArrivals(environment, batch);
  if (errors.length > 0) throw errors[0];
  return outcomes;
}

import { stillWanted, type Waiting } from '../../platform/batcher';
import type { Environment } from '../../platform/environment';
import type { ImpactTracker } from '../entitlement/impact';
import { isolatingFaults } from '../isolate';
import { withLock } from '../lock';
import { apply } from './apply';
import type { Arrival, Outcome } from './entries';
import { recordFailure } from './failure';
import { type Journalled, journalStep } from './journal-step';

async function commit(environment: Environment, arrivals: Arrival[], impact?: ImpactTracker): Promise<Outcome[]> {
  const { outcomes, published } = await withLock(
    environment,
    async (lock, journalled) => ({
      outcomes: await apply(lock, arrivals, journalled as Journalled),
      published: lock.published,
    }),
    journalStep(environment, arrivals),
  );
  for (const { before, after } of published) impact?.add(before, after);
  return outcomes;
}

/** Applies waiting arrivals in one transaction, and answers each only once that has committed. */
export function settleArrivals(
  environment: Environment,
  batch: Waiting<Arrival, Outcome>[],
  impact?: ImpactTracker,
): Promise<void> {
  return isolatingFaults(
    batch,
    async (some) => {
      const wanted = some.filter(stillWanted);
      if (wanted.length === 0) return;
      const outcomes = await commit(
        environment,
        wanted.map(({ input }) => input),
        impact,
      );
      wanted.forEach(({ resolve }, index) => resolve(outcomes[index] as Outcome));
    },
    ({ input, resolve, reject }, error) =>
      recordFailure(environment, input, error).then(() => resolve('failed'), reject),
  );
}

/** The same for events that nobody is waiting on. */
export async function applyArrivals(
  environment: Environment,
  arrivals: Arrival[],
  impact?: ImpactTracker,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const errors: unknown[] = [];
  const batch = arrivals.map((input, index): Waiting<Arrival, Outcome> => ({
    input,
    deadline: Infinity,
    resolve: (outcome) => (outcomes[index] = outcome),
    reject: (error) => errors.push(error),
  }));
  await settleArrivals(environment, batch, impact);
  if (errors.length > 0) throw errors[0];
  return outcomes;
}

import { isMapped, pricesById } from '../catalogue/prices';
import { currentRules } from '../rules/rules';
import { tallies } from '../journal/counts';
import { listEvents } from '../journal/read';
import { parseCause } from '../journal/states';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { eachPage } from '../../platform/page';
import { shutdown } from '../../platform/signals';
import { replayEvents } from './replay';

export function failedEventsDue(limit: number): Promise<{ environment: Environment; event_id: string }[]> {
  return db().$queryRaw`
    SELECT environment, event_id FROM events
    WHERE environment IN ('sandbox', 'production') AND state = 'failed' AND retry_at <= now() LIMIT ${limit}`;
}

export async function retryFailedEvents(): Promise<void> {
  for (const { environment, event_id } of await failedEventsDue(100)) {
    await replayEvents(environment, [event_id], { onlyIf: { state: 'failed' } });
  }
}

/** Access changed with the catalogue. This only takes the events off "Needs attention". */
export async function replayNewlyMapped(environment: Environment): Promise<void> {
  const { mapping } = await currentRules(environment);
  const causes = Object.keys(await tallies(environment, 'cause')).map(parseCause);
  const prices = await pricesById(
    environment,
    causes.filter(({ state }) => state === 'unmapped').map(({ detail }) => detail),
  );
  for (const price of [...prices.values()].filter((each) => isMapped(mapping, each))) {
    const filter = { cause: `unmapped:${price.id}` };
    for await (const events of eachPage((after) => listEvents(environment, filter, after, 100))) {
      if (shutdown().signal.aborted) return;
      await replayEvents(
        environment,
        events.map(({ event_id }) => event_id),
        { onlyIf: filter },
      );
    }
  }
}

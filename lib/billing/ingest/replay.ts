import { audit, type Scope } from '../../admin/audit';
import { isolatingFaults } from '../isolate';
import { type Lock, withLock } from '../lock';
import { type EventFilter, eventsMatching } from '../journal/filter';
import type { Source, State } from '../journal/states';
import { type PaddleEvent, readEvent } from '../../paddle/event';
import type { Facts } from '../../paddle/facts';
import { microsNow } from '../../paddle/timestamp';
import { db, type Tx } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { Problem } from '../../platform/problem';
import { sql } from '../../platform/sql';
import { apply } from './apply';
import type { Replay } from './entries';
import { recordFailure } from './failure';

/** An event's new state, or why it was not replayed. */
export type ReplayOutcome = State | 'voided' | 'payload_dropped';

interface Kept {
  event_id: string;
  subscription_id: string | null;
  source: Source;
  state: State;
  voided: boolean;
  facts: Facts | null;
  body: Uint8Array | null;
}

interface Options {
  /** Who asked, for the audit log. */
  actor?: string;
  /** Checked again under the lock, so a background replay does not undo a dismissal made meanwhile. */
  onlyIf?: EventFilter;
}

function eventOf({ event_id, subscription_id, source, facts }: Kept, body: Uint8Array): PaddleEvent {
  const event = { ...readEvent(body, microsNow()), event_id };
  if (source !== 'correction' || facts?.kind !== 'subscription' || !subscription_id) return event;
  return {
    ...event,
    facts,
    entity: {
      kind: 'subscription',
      id: subscription_id,
      state: facts.state,
      updated_at: null,
      prices: [],
      custom_data: null,
    },
  };
}

async function load(
  { tx, environment }: Lock,
  filter: EventFilter,
  outcomes: Map<string, ReplayOutcome>,
): Promise<Replay[]> {
  const kept = await tx.$queryRaw<Kept[]>(sql`
    SELECT event_id, subscription_id, source, state, voided, facts, body FROM events LEFT JOIN payloads USING (environment, event_id)
    WHERE ${eventsMatching(environment, filter)}`);
  return kept.flatMap((row) => {
    if (row.body && !row.voided) return [{ kind: 'replay', event: eventOf(row, row.body), source: row.source }];
    // With no payload it cannot be applied again, but its facts still say whether its prices are mapped now.
    if (row.state === 'unmapped')
      return [
        { kind: 'replay', event: eventOf({ ...row, source: 'correction' }, new Uint8Array()), source: 'correction' },
      ];
    outcomes.set(row.event_id, row.voided ? 'voided' : 'payload_dropped');
    return [];
  });
}

/** One bad event does not stop the rest. Ids that match nothing are absent from the result. */
export async function replayEvents(
  environment: Environment,
  ids: string[],
  options: Options = {},
): Promise<Map<string, ReplayOutcome>> {
  const outcomes = new Map<string, ReplayOutcome>();
  const loaded = new Map<string, Replay>();
  const { actor, onlyIf } = options;
  const note = (tx: Tx, id: string, state: State): Promise<void> | undefined =>
    actor === undefined ? undefined : audit(tx, { environment, actor }, 'event.replayed', id, `Now ${state}`);
  await isolatingFaults(
    ids,
    (event_ids) =>
      withLock(environment, async (lock) => {
        const replays = await load(lock, { ...onlyIf, event_ids }, outcomes);
        for (const replay of replays) loaded.set(replay.event.event_id, replay);
        const states = (await apply(lock, replays)) as State[];
        for (const [index, { event }] of replays.entries()) {
          outcomes.set(event.event_id, states[index] as State);
          await note(lock.tx, event.event_id, states[index] as State);
        }
      }),
    async (id, error) => {
      const replay = loaded.get(id);
      if (!replay) throw error;
      await recordFailure(environment, replay, error);
      outcomes.set(id, 'failed');
      await note(db(), id, 'failed');
    },
  );
  return outcomes;
}

export async function replayEvent({ environment, actor }: Scope, eventId: string): Promise<State> {
  const outcome = (await replayEvents(environment, [eventId], { actor })).get(eventId);
  if (!outcome) throw new Problem('not_found', 'There is no such event in this environment.');
  if (outcome === 'voided') throw new Problem('conflict', 'This event was voided, so it is never replayed.');
  if (outcome === 'payload_dropped')
    throw new Problem('gone', 'Retention has dropped this event’s payload, so it cannot be replayed.');
  return outcome;
}

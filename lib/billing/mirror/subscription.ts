import type { PaddleSubscription, SubscriptionState } from '../../paddle/entities';
import type { Micros } from '../../paddle/timestamp';
import type { Environment } from '../../platform/environment';
import { type Claims, demoted, withCustomData } from '../links/claims';
import { type Mark, type Marks, NO_MARKS, weigh } from './ordering';

export interface Memory {
  marks: Marks;
  claims: Claims;
  /** The latest time it was seen in another status, and every later time it was seen past due. */
  settled_at: Micros;
  past_due_at: Micros[];
  /** The event or correction that the state came from. */
  decided_by: string | null;
  /** Ended by a forced resync, because Paddle does not know it. */
  invented?: boolean;
}

export interface Subscription {
  id: string;
  state: SubscriptionState;
  memory: Memory;
}

const NO_MEMORY: Memory = { marks: NO_MARKS, claims: {}, settled_at: 0, past_due_at: [], decided_by: null };

/** What one event or API read does to a subscription. Even a stale one may know when past_due began, or carry a link. */
export function absorb(
  environment: Environment,
  held: Subscription | undefined,
  told: PaddleSubscription,
  mark: Mark,
): { wins: boolean; subscription: Subscription } {
  const memory = held?.memory ?? NO_MEMORY;
  const { wins, marks } = weigh(memory.marks, mark);
  const at = mark.event_id ? mark.at : (mark.updated_at ?? mark.at);
  const pastDue = told.state.status === 'past_due';
  const settled_at = pastDue ? memory.settled_at : Math.max(memory.settled_at, at);
  const times = pastDue ? [...new Set([...memory.past_due_at, at])].sort((a, b) => a - b) : memory.past_due_at;
  return {
    wins,
    subscription: {
      id: told.id,
      state: held && !wins ? held.state : told.state,
      memory: {
        marks,
        claims: withCustomData(memory.claims, environment, told.custom_data, mark),
        settled_at,
        past_due_at: times.filter((time) => time >= settled_at),
        decided_by: (wins && mark.event_id) || memory.decided_by,
        invented: wins ? undefined : memory.invented,
      },
    },
  };
}

export function pastDueSince({ state, memory }: Subscription): Micros | null {
  return state.status === 'past_due' ? (memory.past_due_at[0] ?? memory.settled_at) : null;
}

/** Forgets the marks, which a forged event may have set ahead of anything Paddle will say. */
export function unmarked(
  { id, state, memory }: Subscription,
  told: PaddleSubscription,
  voided: Set<string>,
): Subscription {
  const plausible = (time: Micros): boolean => time <= (told.updated_at ?? Infinity);
  return {
    id,
    state,
    memory: {
      ...memory,
      marks: NO_MARKS,
      claims: demoted(memory.claims, voided),
      settled_at: plausible(memory.settled_at) ? memory.settled_at : 0,
      past_due_at: voided.has(memory.decided_by ?? '') ? [] : memory.past_due_at,
    },
  };
}

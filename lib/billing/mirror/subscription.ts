import type { PaddleSubscription, SubscriptionState } from '../../paddle/entities';
import type { Micros } from '../../paddle/timestamp';
import type { Environment } from '../../platform/environment';
import { type Claims, demoted, withCustomData } from '../links/claims';
import { type Mark, type Marks, NO_MARKS, advanceMarks } from './ordering';

export interface Provenance {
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
  provenance: Provenance;
}

const NO_PROVENANCE: Provenance = { marks: NO_MARKS, claims: {}, settled_at: 0, past_due_at: [], decided_by: null };

/** What one event or API read does to a subscription. Even a stale one may know when past_due began, or carry a link. */
export function syncSubscription(
  environment: Environment,
  held: Subscription | undefined,
  told: PaddleSubscription,
  mark: Mark,
): { wins: boolean; subscription: Subscription } {
  const provenance = held?.provenance ?? NO_PROVENANCE;
  const { wins, marks } = advanceMarks(provenance.marks, mark);
  const at = mark.event_id ? mark.at : (mark.updated_at ?? mark.at);
  const pastDue = told.state.status === 'past_due';
  const settled_at = pastDue ? provenance.settled_at : Math.max(provenance.settled_at, at);
  const times = pastDue ? [...new Set([...provenance.past_due_at, at])].sort((a, b) => a - b) : provenance.past_due_at;
  return {
    wins,
    subscription: {
      id: told.id,
      state: held && !wins ? held.state : told.state,
      provenance: {
        marks,
        claims: withCustomData(provenance.claims, environment, told.custom_data, mark),
        settled_at,
        past_due_at: times.filter((time) => time >= settled_at),
        decided_by: (wins && mark.event_id) || provenance.decided_by,
        invented: wins ? undefined : provenance.invented,
      },
    },
  };
}

export function pastDueSince({ state, provenance }: Subscription): Micros | null {
  return state.status === 'past_due' ? (provenance.past_due_at[0] ?? provenance.settled_at) : null;
}

/** Forgets the marks, which a forged event may have set ahead of anything Paddle will say. */
export function unmarked(
  { id, state, provenance }: Subscription,
  told: PaddleSubscription,
  voided: Set<string>,
): Subscription {
  const plausible = (time: Micros): boolean => time <= (told.updated_at ?? Infinity);
  return {
    id,
    state,
    provenance: {
      ...provenance,
      marks: NO_MARKS,
      claims: demoted(provenance.claims, voided),
      settled_at: plausible(provenance.settled_at) ? provenance.settled_at : 0,
      past_due_at: voided.has(provenance.decided_by ?? '') ? [] : provenance.past_due_at,
    },
  };
}

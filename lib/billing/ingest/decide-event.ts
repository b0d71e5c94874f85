import { unmappedPrices } from '../catalogue/mapping';
import { type Verdict, verdict, verdictOnPrices } from '../journal/states';
import { withoutPersonalData } from '../links/claims';
import { type Mark, NO_MARKS, advanceMarks } from '../mirror/ordering';
import { syncSubscription } from '../mirror/subscription';
import type { PaddleCustomer, PaddleSubscription } from '../../paddle/entities';
import { isSimulated, type PaddleEvent } from '../../paddle/event';
import { customerIn, type Draft, isErased, subscriptionIn } from './draft';
import type { Arrival, Replay } from './entries';

const STALE = verdict('stale', 'Something newer had already been applied.');

/** The event's state unless something newer turns out to have been applied. It needs no subscription. */
export function expectedVerdict(draft: Draft, { event_id, flaw, entity }: PaddleEvent): Verdict {
  if (draft.environment === 'production' && isSimulated(event_id))
    return verdict('simulated', 'Paddle’s simulator sent it, so production ignores it.');
  if (flaw) return verdict('invalid', flaw);
  if (!entity) return verdict('recorded');
  if (entity.kind === 'subscription') return verdictOnPrices(unmappedPrices(draft.rules.mapping, entity.state.items));
  return isErased(draft, entity.id)
    ? verdict('recorded', 'This customer’s personal data was erased.')
    : verdict('applied');
}

function applyToSubscription(draft: Draft, told: PaddleSubscription, mark: Mark): boolean {
  const { wins, subscription } = syncSubscription(draft.environment, subscriptionIn(draft, told.id), told, mark);
  const { provenance } = subscription;
  if (isErased(draft, told.state.customer_id))
    provenance.claims = withoutPersonalData(provenance.claims, draft.rules.policy);
  const event_id = wins ? mark.event_id : (draft.writes.get(told.id)?.event_id ?? mark.event_id);
  draft.writes.set(told.id, { subscription, stored: draft.stored.get(told.id), cause: 'event', event_id });
  draft.prices.push(...told.prices);
  return wins;
}

function applyToCustomer(draft: Draft, { id, state }: PaddleCustomer, mark: Mark): boolean {
  const held = customerIn(draft, id);
  const { wins, marks } = advanceMarks(held?.marks ?? NO_MARKS, mark);
  draft.changedCustomers.set(
    id,
    held && !wins ? { ...held, marks } : { id, ...state, marks, written_at: draft.now, erased_at: null },
  );
  return wins;
}

/** A correction is Oarlock's record of a read. Replaying one only asks how it stands now. */
function judgeCorrection(draft: Draft, { entity, event_id }: PaddleEvent): Verdict {
  if (entity?.kind !== 'subscription') return verdict('applied');
  const stands = subscriptionIn(draft, entity.id)?.provenance.decided_by === event_id;
  return stands ? verdictOnPrices(unmappedPrices(draft.rules.mapping, entity.state.items)) : STALE;
}

/** Writes the event into the draft, and says what became of it. */
export function decideEvent(draft: Draft, { kind, event, source }: Arrival | Replay): Verdict {
  if (source === 'correction') return judgeCorrection(draft, event);
  const expected = expectedVerdict(draft, event);
  const { entity } = event;
  if (!entity || (expected.state !== 'applied' && expected.state !== 'unmapped')) return expected;
  // A forced resync left it with no marks, so any of its old events would win.
  if (kind === 'replay' && subscriptionIn(draft, entity.id)?.provenance.invented) return STALE;
  const mark = {
    at: event.occurred_at,
    updated_at: entity.updated_at,
    canceled: entity.state.status === 'canceled',
    event_id: event.event_id,
  };
  const wins =
    entity.kind === 'subscription' ? applyToSubscription(draft, entity, mark) : applyToCustomer(draft, entity, mark);
  return wins ? expected : STALE;
}

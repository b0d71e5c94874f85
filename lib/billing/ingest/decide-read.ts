import { unmappedPrices } from '../catalogue/mapping';
import { verdict, verdictOnPrices } from '../journal/states';
import type { NewEvent } from '../journal/write';
import { withoutPersonalData } from '../links/claims';
import { type Mark, type Marks, NO_MARKS, advanceMarks } from '../mirror/ordering';
import { syncSubscription, type Subscription, unmarked } from '../mirror/subscription';
import type { Entity, PaddleCustomer, PaddleSubscription } from '../../paddle/entities';
import { formatMicros, parseMicros } from '../../paddle/timestamp';
import { newId } from '../../platform/ids';
import { customerIn, type Draft, isErased, subscriptionIn } from './draft';
import type { Read, ReadOutcome } from './entries';

export interface ReadDecision {
  outcome: ReadOutcome;
  correction?: NewEvent;
}

/** Paddle spells one instant in several ways. */
function isSame(a: unknown, b: unknown): boolean {
  const spell = (value: unknown): string =>
    JSON.stringify(value, (key, item: unknown) => (key.endsWith('_at') ? (parseMicros(item) ?? item) : item));
  return spell(a) === spell(b);
}

function heldUpdatedAt(marks: Marks | null | undefined): number | null | undefined {
  return (marks?.read ?? marks?.event)?.updated_at;
}

function claimed({ provenance: { claims } }: Subscription): unknown {
  return [claims.token?.link, claims.plain?.map(({ values }) => values) ?? []];
}

function correctionOf(draft: Draft, { entity, force }: Read, before: Entity['state'] | undefined): NewEvent {
  const what = force === 'invented' ? 'ended' : before ? 'corrected' : 'added';
  const isSubscription = entity.kind === 'subscription';
  const occurred_at = draft.now.getTime() * 1000;
  const head = { event_id: newId('cor'), event_type: `oarlock.${entity.kind}_${what}` };
  const data = {
    id: entity.id,
    updated_at: entity.updated_at && formatMicros(entity.updated_at),
    before: before ?? null,
    after: entity.state,
  };
  return {
    event: {
      ...head,
      occurred_at,
      notification_id: null,
      entity_id: null,
      invoice_number: null,
      subscription_id: isSubscription ? entity.id : null,
      customer_id: isSubscription ? entity.state.customer_id : entity.id,
      facts: isSubscription
        ? { kind: 'subscription', state: entity.state, before: before as typeof entity.state | undefined }
        : null,
      entity,
      flaw: null,
    },
    body: Buffer.from(JSON.stringify({ ...head, occurred_at: formatMicros(occurred_at), data })),
    source: 'correction',
    receivedAt: draft.now,
    verdict:
      isSubscription && force !== 'invented'
        ? verdictOnPrices(unmappedPrices(draft.rules.mapping, entity.state.items))
        : verdict('applied'),
  };
}

/** Something arrived while Paddle was being asked, and may be newer than its answer. */
function wasOvertaken(held: { written_at: Date } | undefined, { readAt }: Read): boolean {
  return held !== undefined && held.written_at.getTime() * 1000 >= readAt;
}

function readSubscription(draft: Draft, read: Read, told: PaddleSubscription, mark: Mark): ReadDecision {
  const stored = draft.stored.get(told.id);
  const held = subscriptionIn(draft, told.id);
  const overtaken = wasOvertaken(stored, read);
  const forced = held && read.force && !overtaken;
  if (read.force === 'invented' && !forced) return { outcome: 'same' };

  const { wins, subscription } = syncSubscription(
    draft.environment,
    forced ? unmarked(held, told, draft.voided) : held,
    told,
    mark,
  );
  const sameState = held !== undefined && isSame(held.state, told.state);
  if (!wins && !sameState) return { outcome: overtaken ? 'same' : 'ahead' };

  const { provenance } = subscription;
  if (isErased(draft, told.state.customer_id))
    provenance.claims = withoutPersonalData(provenance.claims, draft.rules.policy);
  if (read.force === 'invented') provenance.invented = true;
  draft.prices.push(...told.prices);
  if (sameState) {
    // Most of a nightly run ends here, having written nothing.
    if (
      !forced &&
      (!wins || heldUpdatedAt(held.provenance.marks) === mark.updated_at) &&
      isSame(claimed(held), claimed(subscription))
    )
      return { outcome: 'same' };
    draft.writes.set(told.id, {
      subscription: { ...subscription, state: held.state },
      stored,
      cause: 'reconciliation',
    });
    return { outcome: 'same' };
  }
  const correction = correctionOf(draft, read, held?.state);
  provenance.decided_by = correction.event.event_id;
  draft.writes.set(told.id, { subscription, stored, cause: 'reconciliation', event_id: provenance.decided_by });
  return { outcome: held ? 'corrected' : 'added', correction };
}

function readCustomer(draft: Draft, read: Read, { id, state }: PaddleCustomer, mark: Mark): ReadDecision {
  const held = customerIn(draft, id);
  if (held?.erased_at) return { outcome: 'same' };
  const overtaken = wasOvertaken(held, read);
  const before = held && { email: held.email, name: held.name, status: held.status };
  const same = isSame(before, state);
  const { wins, marks } = advanceMarks(read.force && !overtaken ? NO_MARKS : (held?.marks ?? NO_MARKS), mark);
  if (!wins) return { outcome: same || overtaken ? 'same' : 'ahead' };
  if (!same || read.force || heldUpdatedAt(held?.marks) !== mark.updated_at) {
    draft.changedCustomers.set(id, { id, ...state, marks, written_at: draft.now, erased_at: null });
  }
  if (!before) return { outcome: 'added' };
  return same ? { outcome: 'same' } : { outcome: 'corrected', correction: correctionOf(draft, read, before) };
}

/** Writes an API read into the draft, with a correction for the journal if the mirror differed. */
export function decideRead(draft: Draft, read: Read): ReadDecision {
  const { entity } = read;
  const mark = {
    at: read.readAt,
    updated_at: entity.updated_at,
    canceled: entity.state.status === 'canceled',
    event_id: null,
  };
  return entity.kind === 'subscription'
    ? readSubscription(draft, read, entity, mark)
    : readCustomer(draft, read, entity, mark);
}

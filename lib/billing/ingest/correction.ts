import type { Entity } from '../../paddle/entities';
import { formatMicros, parseMicros } from '../../paddle/timestamp';
import type { Verdict } from '../journal/states';
import type { NewEvent } from '../journal/write';
import type { Read } from './entries';

/** Compares two values, allowing for Paddle's several spellings of one instant. */
export function isSameState(a: unknown, b: unknown): boolean {
  const spell = (value: unknown): string =>
    JSON.stringify(value, (key, item: unknown) => (key.endsWith('_at') ? (parseMicros(item) ?? item) : item));
  return spell(a) === spell(b);
}

/** The journal's record that a read changed the mirror, with the state before and after. */
export function correctionOf(
  { entity, force, correctionId }: Read,
  before: Entity['state'] | undefined,
  verdict: Verdict,
  now: Date,
): NewEvent {
  const what = force === 'invented' ? 'ended' : before ? 'corrected' : 'added';
  const isSubscription = entity.kind === 'subscription';
  const occurred_at = now.getTime() * 1000;
  const head = { event_id: correctionId, event_type: `oarlock.${entity.kind}_${what}` };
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
    receivedAt: now,
    verdict,
  };
}

import { now } from '../../platform/time';
import { pricesWrite } from '../catalogue/prices';
import { publishSubscriptions } from '../feed/publish';
import type { Lock } from '../lock';
import type { Verdict } from '../journal/states';
import { deliveriesWrite, insertEvents, type NewDelivery, type NewEvent, verdictsWrite } from '../journal/write';
import { customersWrite } from '../mirror/customer-store';
import { redact } from '../../paddle/redact';
import { decideEvent, expectedVerdict } from './decide-event';
import { decideRead } from './decide-read';
import { addSubscriptions, type Draft, isErased, openDraft } from './draft';
import type { Arrival, Entry, Outcome } from './entries';

export function journalEntry(draft: Draft, arrival: Arrival, verdict: Verdict): NewEvent {
  const { event, source, receivedAt } = arrival;
  const redacted = isErased(draft, event.customer_id);
  return { event, source, receivedAt, verdict, redacted, body: redacted ? redact(arrival.body) : arrival.body };
}

export function deliveryOf({ event, destinationId, receivedAt }: Arrival, outcome: Outcome): NewDelivery[] {
  if (!destinationId) return [];
  const { event_id, notification_id } = event;
  return [
    {
      event_id,
      notification_id,
      destination_id: destinationId,
      received_at: receivedAt,
      outcome,
      answer_ms: Math.max(0, now().getTime() - receivedAt.getTime()),
    },
  ];
}

/** Journals each event as what it will most likely be, and returns the arrivals that are not duplicates. */
async function journal({ tx, environment }: Lock, draft: Draft, arrivals: Arrival[]): Promise<Set<Arrival>> {
  const firsts = [...new Map(arrivals.toReversed().map((arrival) => [arrival.event.event_id, arrival])).values()];
  const taken = await insertEvents(
    tx,
    environment,
    firsts.map((arrival) => journalEntry(draft, arrival, expectedVerdict(draft, arrival.event))),
  );
  return new Set(firsts.filter(({ event }) => taken.has(event.event_id)));
}

/** The one write path. Deliveries, replays, the import and reconciliation all come through here. */
export async function apply(lock: Lock, entries: Entry[]): Promise<Outcome[]> {
  const { tx, environment } = lock;
  const draft = await openDraft(lock, entries);
  const fresh = await journal(
    lock,
    draft,
    entries.filter((entry) => entry.kind === 'arrival'),
  );
  const isDuplicate = (entry: Entry): boolean => entry.kind === 'arrival' && !fresh.has(entry);
  await addSubscriptions(
    lock,
    draft,
    entries.filter((entry) => !isDuplicate(entry)),
  );

  const verdicts: Parameters<typeof verdictsWrite>[1] = [];
  const corrections: NewEvent[] = [];
  const outcomes = entries.map((entry): Outcome => {
    if (isDuplicate(entry)) return 'duplicate';
    if (entry.kind === 'read') {
      const { outcome, correction } = decideRead(draft, entry);
      if (correction) corrections.push(correction);
      return outcome;
    }
    const verdict = decideEvent(draft, entry);
    const { event_id, facts } = entry.event;
    if (entry.kind === 'replay' || verdict.state === 'stale') verdicts.push({ event_id, facts, ...verdict });
    return verdict.state;
  });

  const deliveries = entries.flatMap((entry, index) =>
    entry.kind === 'arrival' ? deliveryOf(entry, outcomes[index] as Outcome) : [],
  );
  await insertEvents(tx, environment, corrections);
  await publishSubscriptions(
    lock,
    [...draft.writes.values()],
    [
      customersWrite(environment, [...draft.changedCustomers.values()]),
      pricesWrite(environment, draft.prices),
      verdictsWrite(environment, verdicts),
      deliveriesWrite(environment, deliveries),
    ],
  );
  return outcomes;
}

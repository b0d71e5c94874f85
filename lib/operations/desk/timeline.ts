import { pricesById } from '../../billing/catalogue/prices';
import { selectEvents } from '../../billing/journal/read';
import { selectPayments } from '../../billing/mirror/payment-store';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sentenceCase } from '../../platform/format';
import { sql } from '../../platform/sql';
import { accessMoments } from './access-moments';
import { importedPayments, type Moment, narrate } from './narrate';

export interface Timeline {
  /** Newest first. */
  moments: Moment[];
  /** Whether there are older events than those read. */
  cut: boolean;
  /** Whether every subscription is known from its creation. */
  fromStart: boolean;
}

const MOST_EVENTS = 500;
const STAFF: Record<string, string> = {
  'subscription.linked': 'Linked',
  'subscription.unlinked': 'Unlinked',
  'transaction.linked': 'Linked',
  'transaction.unlinked': 'Unlinked',
  'subscription.fetched': 'Fetched from Paddle',
  'grant.created': 'Access granted',
  'grant.revoked': 'Grant revoked',
  'event.replayed': 'Event replayed',
  'event.dismissed': 'Event dismissed',
  'finding.acknowledged': 'Acknowledged',
  'customer.erased': 'Personal data erased',
};

async function staffMoments(environment: Environment, subjects: string[]): Promise<Moment[]> {
  const entries = await db().auditEntry.findMany({
    where: { environment, subject: { in: subjects } },
    orderBy: { id: 'desc' },
    take: MOST_EVENTS,
  });
  return entries.reverse().map(({ at, action, actor, detail, subject }) => ({
    at,
    kind: 'staff',
    title: `${STAFF[action] ?? sentenceCase(action)} by ${actor}`,
    details: detail ? [detail] : [],
    about: subject?.startsWith('sub_') ? subject : null,
    minor: false,
  }));
}

/** Everything about these holdings, these transactions and this customer, in the order it happened. */
export async function readTimeline(
  environment: Environment,
  holdingIds: string[],
  transactionIds: string[],
  customerId: string | null,
): Promise<Timeline> {
  const theirs = sql`subscription_id = ANY(${holdingIds}::text[]) OR customer_id = ${customerId}::text`;
  const payments = await selectPayments(
    db(),
    environment,
    sql`id = ANY(ARRAY(SELECT id FROM payments WHERE ${theirs}) || ${transactionIds}::text[]) ORDER BY id DESC LIMIT ${MOST_EVENTS}`,
  );
  const entityIds = payments.flatMap(({ id, adjustments }) => [id, ...adjustments.map((each) => each.id)]);
  const found = await selectEvents(
    sql`environment = ${environment}::environment AND event_id = ANY(ARRAY(
    SELECT event_id FROM events WHERE ${theirs} OR entity_id = ANY(${entityIds}::text[])))`,
    MOST_EVENTS + 1,
  );
  const events = found.slice(0, MOST_EVENTS).reverse();
  const cut = found.length > MOST_EVENTS;
  const items = [
    ...events.flatMap(({ facts }) => (facts?.kind === 'subscription' ? facts.state.items : [])),
    ...payments.flatMap(({ state }) => state?.lines ?? []),
  ];
  const [prices, access, staff] = await Promise.all([
    pricesById(
      environment,
      items.map(({ price_id }) => price_id),
    ),
    accessMoments(environment, holdingIds, events),
    staffMoments(environment, [
      ...holdingIds,
      ...transactionIds,
      customerId ?? '',
      ...events.map(({ event_id }) => event_id),
    ]),
  ]);
  const priceLabel = (id: string): string => prices.get(id)?.label ?? id;
  // A payment from before the oldest event read may have an event that was not read.
  const since = cut ? Date.parse(events[0]?.occurred_at ?? '') : -Infinity;
  const imported = importedPayments(events, payments, priceLabel).filter(({ at }) => at.getTime() >= since);
  const moments = [...imported, ...narrate(events, payments, priceLabel), ...staff, ...access];
  const created = (id: string): boolean =>
    events.some((event) => event.subscription_id === id && event.event_type === 'subscription.created');
  return {
    moments: moments.sort((a, b) => a.at.getTime() - b.at.getTime()).reverse(),
    cut,
    fromStart: holdingIds.filter((id) => id.startsWith('sub_')).every(created),
  };
}

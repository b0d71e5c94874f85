import type { Holding } from '../../../client/src/types';
import { pricesById } from '../../billing/catalogue/prices';
import { type JournalEvent, selectEvents } from '../../billing/journal/read';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sentenceCase } from '../../platform/format';
import { sql } from '../../platform/sql';
import { type Moment, narrate } from './narrate';

export interface Timeline {
  /** Newest first. */
  moments: Moment[];
  /** Whether there are older events than those read. */
  cut: boolean;
  /** Whether every subscription is known from its creation. */
  fromStart: boolean;
}

const MOST_EVENTS = 500;
const CAUSES: Record<string, string> = {
  time: 'Its time ran out',
  catalogue: 'The catalogue changed',
  policy: 'A policy changed',
  grant: 'Through a grant',
};
const STAFF: Record<string, string> = {
  'subscription.linked': 'Linked',
  'subscription.unlinked': 'Unlinked',
  'subscription.fetched': 'Fetched from Paddle',
  'grant.created': 'Access granted',
  'grant.revoked': 'Grant revoked',
  'event.replayed': 'Event replayed',
  'event.dismissed': 'Event dismissed',
  'finding.acknowledged': 'Acknowledged',
  'customer.erased': 'Personal data erased',
};

async function accessMoments(environment: Environment, ids: string[], events: JournalEvent[]): Promise<Moment[]> {
  const changes = await db().change.findMany({
    where: { environment, subject_id: { in: ids } },
    orderBy: { version: 'desc' },
    take: 4 * MOST_EVENTS,
  });
  const happened = new Map(events.map(({ event_id, occurred_at }) => [event_id, new Date(occurred_at)]));
  const last = new Map<string, Holding>();
  return changes.reverse().flatMap(({ subject_id, view: stored, cause, event_id, at }): Moment[] => {
    const view = stored as unknown as Holding;
    const before = last.get(subject_id);
    last.set(subject_id, view);
    const plans = (holding: Holding | undefined): string => holding?.plans.map(({ key }) => key).join(', ') || 'none';
    const flipped = view.entitled !== (before?.entitled ?? false);
    if (!flipped && !(cause === 'catalogue' && plans(before) !== plans(view))) return [];
    const title = flipped ? `Access ${view.entitled ? 'began' : 'ended'}` : `Plans changed to ${plans(view)}`;
    return [
      {
        at: happened.get(event_id ?? '') ?? at,
        kind: 'access',
        title,
        details: [CAUSES[cause] ?? []].flat(),
        about: subject_id,
        minor: false,
      },
    ];
  });
}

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

/** Everything about these subscriptions and grants, and this customer, in the order it happened. */
export async function readTimeline(
  environment: Environment,
  holdingIds: string[],
  customerId: string | null,
): Promise<Timeline> {
  const found = await selectEvents(
    sql`environment = ${environment}::environment AND event_id = ANY(ARRAY(
    SELECT event_id FROM events WHERE subscription_id = ANY(${holdingIds}::text[]) OR customer_id = ${customerId}::text))`,
    MOST_EVENTS + 1,
  );
  const events = found.slice(0, MOST_EVENTS).reverse();
  const [prices, access, staff] = await Promise.all([
    pricesById(
      environment,
      events.flatMap(({ facts }) =>
        facts?.kind === 'subscription' ? facts.state.items.map(({ price_id }) => price_id) : [],
      ),
    ),
    accessMoments(environment, holdingIds, events),
    staffMoments(environment, [...holdingIds, customerId ?? '', ...events.map(({ event_id }) => event_id)]),
  ]);
  const moments = [...narrate(events, (id) => prices.get(id)?.label ?? id), ...staff, ...access];
  const created = (id: string): boolean =>
    events.some((event) => event.subscription_id === id && event.event_type === 'subscription.created');
  return {
    moments: moments.sort((a, b) => a.at.getTime() - b.at.getTime()).reverse(),
    cut: found.length > MOST_EVENTS,
    fromStart: holdingIds.filter((id) => id.startsWith('sub_')).every(created),
  };
}

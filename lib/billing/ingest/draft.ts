import type { SubscriptionWrite } from '../feed/publish';
import type { Rules } from '../rules/rules';
import { claimMarks } from '../links/claims';
import { type Customer, loadCustomers } from '../mirror/customer-store';
import type { Subscription } from '../mirror/subscription';
import { loadSubscriptions, type StoredSubscription } from '../mirror/subscription-store';
import type { PriceDetails } from '../../paddle/entities';
import type { Tx } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { entityOf, type Entry } from './entries';

/** The part of the mirror that a list of entries touches, and what they have done to it so far. */
export interface Draft {
  environment: Environment;
  rules: Rules;
  now: Date;
  stored: Map<string, StoredSubscription>;
  customers: Map<string, Customer>;
  /** Which of the events that these subscriptions remember were voided. Only a forced read asks. */
  voided: Set<string>;
  writes: Map<string, SubscriptionWrite>;
  changedCustomers: Map<string, Customer>;
  prices: PriceDetails[];
}

export interface Context extends Pick<Draft, 'environment' | 'rules' | 'now'> {
  tx: Tx;
  hasErasures: boolean;
}

function customerIdOf(entry: Entry): string | null {
  if (entry.kind !== 'read') return entry.event.customer_id;
  return entry.entity.kind === 'customer' ? entry.entity.id : entry.entity.state.customer_id;
}

async function voidedAmong({ tx, environment }: Context, subscriptions: StoredSubscription[]): Promise<Set<string>> {
  const ids = subscriptions.flatMap(({ provenance }) => [
    provenance.decided_by,
    ...claimMarks(provenance.claims).map((mark) => mark.event_id),
  ]);
  const events = await tx.event.findMany({
    where: { environment, voided: true, event_id: { in: ids.filter((id) => id !== null) } },
    select: { event_id: true },
  });
  return new Set(events.map(({ event_id }) => event_id));
}

/** Customers come first, because whether one was erased decides what the journal may keep. */
export async function openDraft(context: Context, entries: Entry[]): Promise<Draft> {
  const { tx, environment, rules, now, hasErasures } = context;
  const ids = entries
    .filter((entry) => hasErasures || entityOf(entry)?.kind === 'customer')
    .flatMap((entry) => customerIdOf(entry) ?? []);
  const customers = await loadCustomers(tx, environment, ids);
  return {
    environment,
    rules,
    now,
    customers,
    stored: new Map(),
    voided: new Set(),
    writes: new Map(),
    changedCustomers: new Map(),
    prices: [],
  };
}

export async function addSubscriptions(
  context: Context,
  draft: Draft,
  entries: Entry[],
  { lock = true } = {},
): Promise<void> {
  const ids = entries.map(entityOf).flatMap((entity) => (entity?.kind === 'subscription' ? [entity.id] : []));
  draft.stored = await loadSubscriptions(context.tx, context.environment, ids, { lock });
  if (entries.some((entry) => entry.kind === 'read' && entry.force))
    draft.voided = await voidedAmong(context, [...draft.stored.values()]);
}

export function subscriptionIn(draft: Draft, id: string): Subscription | undefined {
  return draft.writes.get(id)?.subscription ?? draft.stored.get(id);
}

export function customerIn(draft: Draft, id: string): Customer | undefined {
  return draft.changedCustomers.get(id) ?? draft.customers.get(id);
}

export function isErased(draft: Draft, customerId: string | null): boolean {
  return Boolean(draft.customers.get(customerId ?? '')?.erased_at);
}

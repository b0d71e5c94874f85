import { subscriptionView } from '../../billing/entitlement/views';
import { decide } from '../../billing/ingest/decide';
import { entityOf, type Entry, type Outcome } from '../../billing/ingest/entries';
import { loadCustomersOf, loadMirror } from '../../billing/ingest/load';
import type { Subscription } from '../../billing/mirror/subscription';
import { currentRules } from '../../billing/rules/rules';
import { db } from '../../platform/database';
import { now } from '../../platform/time';
import type { Pass } from './report';

function overlaid<T>(stored: Map<string, T>, ids: string[], pending: Map<string, T> | undefined): Map<string, T> {
  return new Map([
    ...stored,
    ...ids.flatMap((id): [string, T][] => (pending?.has(id) ? [[id, pending.get(id) as T]] : [])),
  ]);
}

/** Makes the decisions that the write path would, and keeps their effect in memory instead of saving it. */
export async function previewEntries(
  { access: { environment }, preview, impact }: Pass,
  entries: Entry[],
): Promise<Outcome[]> {
  const context = { tx: db(), environment, rules: await currentRules(environment), now: now(), hasErasures: true };
  const stored = await loadMirror(context, entries, await loadCustomersOf(context, entries), { lock: false });
  const ids = entries.flatMap((entry) => entityOf(entry)?.id ?? []);
  const decisions = decide(
    context,
    {
      voided: stored.voided,
      subscriptions: overlaid<Subscription>(stored.subscriptions, ids, preview?.subscriptions),
      customers: overlaid(stored.customers, ids, preview?.customers),
    },
    entries,
  );
  for (const [index, { subscription, customer }] of decisions.entries()) {
    if (subscription)
      impact.add(
        stored.subscriptions.get(subscription.id)?.view,
        subscriptionView(subscription, context.rules, context.now.getTime()),
      );
    // Each entity is read only once, so only what events did has to be remembered.
    if (entries[index]?.kind === 'read') continue;
    if (subscription) preview?.subscriptions.set(subscription.id, subscription);
    if (customer) preview?.customers.set(customer.id, customer);
  }
  return decisions.map(({ outcome }) => outcome);
}

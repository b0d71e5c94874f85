import { audit, type Scope } from '../../admin/audit';
import { publishSubscriptions } from '../../billing/feed/publish';
import { type Lock, withLock } from '../../billing/lock';
import { withoutPersonalData } from '../../billing/links/claims';
import { loadCustomers, customersWrite } from '../../billing/mirror/customer-store';
import { selectSubscriptions } from '../../billing/mirror/subscription-store';
import { redact } from '../../paddle/redact';
import { Problem } from '../../platform/problem';
import { sql, together } from '../../platform/sql';
import { identifiersIn, scrubNotes } from './notes';

/** Their own events, earlier ones about the same things, and unreadable ones that mention them. */
function payloadsOf(
  { tx, environment }: Lock,
  id: string,
  email: string | null | undefined,
): Promise<{ event_id: string; event_type: string; body: Uint8Array }[]> {
  return tx.$queryRaw`
    WITH own AS (SELECT entity_id, subscription_id FROM events WHERE environment = ${environment}::environment AND customer_id = ${id})
    SELECT event_id, event_type, body FROM events JOIN payloads USING (environment, event_id)
    WHERE environment = ${environment}::environment AND NOT redacted
      AND (customer_id = ${id} OR entity_id = ANY(ARRAY(SELECT entity_id FROM own)) OR subscription_id = ANY(ARRAY(SELECT subscription_id FROM own)))
    UNION
    SELECT event_id, event_type, body FROM events JOIN payloads USING (environment, event_id)
    WHERE environment = ${environment}::environment AND state IN ('invalid', 'dismissed') AND customer_id IS NULL
      AND (position(${Buffer.from(id)}::bytea IN body) > 0 OR position(${Buffer.from(email ?? id)}::bytea IN body) > 0)`;
}

/** Leaves a tombstone with the id alone, which keeps later events and reads from bringing anything back. */
export function eraseCustomer(scope: Scope, id: string): Promise<void> {
  return withLock(scope.environment, async (lock) => {
    const { tx, environment, now } = lock;
    const held = (await loadCustomers(tx, environment, [id])).get(id);
    const subscriptions = await selectSubscriptions(
      tx,
      environment,
      sql`id = ANY(ARRAY(SELECT subscription_id FROM events WHERE customer_id = ${id}))`,
    );
    if (!held && (await tx.event.count({ where: { environment, customer_id: id } })) === 0) {
      throw new Problem('not_found', 'Nothing is known of that customer in this environment.');
    }
    const payloads = await payloadsOf(lock, id, held?.email);
    const accounts = subscriptions.flatMap(({ view }) => view.account ?? []);
    const grants = await tx.grant.findMany({
      where: { environment, OR: [{ customer_id: id }, { account: { in: accounts } }] },
    });
    const ownIds = [
      id,
      ...[...subscriptions, ...grants].map((each) => each.id),
      ...payloads.map(({ event_id }) => event_id),
    ];
    await scrubNotes(lock, identifiersIn(held, payloads), ownIds);
    for (const { event_id, body } of payloads) {
      await tx.$executeRaw`UPDATE payloads SET body = ${redact(body)}, redacted = true WHERE environment = ${environment}::environment AND event_id = ${event_id}`;
    }
    await publishSubscriptions(
      lock,
      subscriptions.map((stored) => {
        const provenance = {
          ...stored.provenance,
          claims: withoutPersonalData(stored.provenance.claims, lock.rules.policy),
        };
        return { stored, subscription: { ...stored, provenance }, cause: 'link' };
      }),
    );
    const tombstone = {
      id,
      email: null,
      name: null,
      status: held?.status ?? null,
      marks: null,
      written_at: now,
      erased_at: held?.erased_at ?? now,
    };
    await together(tx, [customersWrite(environment, [tombstone])]);
    await tx.environmentSettings.update({ where: { environment }, data: { has_erasures: true } });
    await audit(tx, scope, 'customer.erased', id);
  });
}

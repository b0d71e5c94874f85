import { audit, type Scope } from '../audit/audit';
import { publishSubscriptions } from '../feed/publish';
import { type Turn, withTurn } from '../feed/turn';
import { withoutPersonalData } from '../mirror/claims';
import { type Customer, loadCustomers, customersWrite } from '../mirror/customer-store';
import { selectSubscriptions } from '../mirror/subscription-store';
import { redact } from '../paddle/redact';
import { Problem } from '../platform/problem';
import { raw, sql, together } from '../platform/sql';

/** Where staff may have typed a customer's name or address. */
const FREE_TEXT = [
  ['events', 'note'],
  ['grants', 'note'],
  ['findings', 'note'],
  ['bulk_actions', 'note'],
  ['audit_entries', 'detail'],
] as const;

/** Their own events, earlier ones about the same things, and unreadable ones that mention them. */
function payloadsOf(
  { tx, environment }: Turn,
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

/** Every name, email and street that they are known by, past ones too. */
function identifiersIn(held: Customer | undefined, payloads: { event_type: string; body: Uint8Array }[]): string[] {
  const told = payloads
    .filter(({ event_type }) => /^(oarlock\.)?(customer|address|business)/.test(event_type))
    .flatMap(({ body }) =>
      [
        ...Buffer.from(body)
          .toString()
          .matchAll(/"(?:name|email|first_line)"\s*:\s*"([^"\\]+)"/g),
      ].map(([, value]) => value),
    );
  return [...new Set([held?.email, held?.name, ...told])].filter((text): text is string => (text?.length ?? 0) > 2);
}

async function scrubNotes({ tx, environment }: Turn, identifiers: string[]): Promise<void> {
  if (identifiers.length === 0) return;
  const any = identifiers
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .join('|');
  const pattern = `(?<![[:alnum:]])(${any})(?![[:alnum:]])`;
  for (const [table, column] of FREE_TEXT) {
    await tx.$executeRaw(sql`
      UPDATE ${raw(table)} SET ${raw(column)} = regexp_replace(${raw(column)}, ${pattern}, '[erased]', 'gi')
      WHERE environment = ${environment}::environment AND ${raw(column)} IS NOT NULL AND ${raw(column)} ~* ${pattern}`);
  }
}

/** Leaves a tombstone with the id alone, which keeps later events and reads from bringing anything back. */
export function eraseCustomer(scope: Scope, id: string): Promise<void> {
  return withTurn(scope.environment, async (turn) => {
    const { tx, environment, now } = turn;
    const held = (await loadCustomers(tx, environment, [id])).get(id);
    const subscriptions = await selectSubscriptions(tx, environment, sql`customer_id = ${id}`);
    if (
      !held &&
      subscriptions.length === 0 &&
      (await tx.event.count({ where: { environment, customer_id: id } })) === 0
    ) {
      throw new Problem('not_found', 'Nothing is known of that customer in this environment.');
    }
    const payloads = await payloadsOf(turn, id, held?.email);
    await scrubNotes(turn, identifiersIn(held, payloads));
    for (const { event_id, body } of payloads) {
      await tx.$executeRaw`UPDATE payloads SET body = ${redact(body)}, redacted = true WHERE environment = ${environment}::environment AND event_id = ${event_id}`;
    }
    await publishSubscriptions(
      turn,
      subscriptions.map((stored) => {
        const memory = { ...stored.memory, claims: withoutPersonalData(stored.memory.claims, turn.rules.policy) };
        return { stored, subscription: { ...stored, memory }, cause: 'link' };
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

import { audit, type Scope } from '../../admin/audit';
import { publishSubscriptions } from '../../billing/feed/publish';
import { withoutPersonalData } from '../../billing/links/claims';
import { withLock } from '../../billing/lock';
import { customersWrite, loadCustomers } from '../../billing/mirror/customer-store';
import { loadPayments } from '../../billing/mirror/payment-store';
import { loadSubscriptions } from '../../billing/mirror/subscription-store';
import { savePayments } from '../../billing/purchases/save-payments';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Erasure } from '../../platform/generated/client';
import { chunksOf } from '../../platform/page';
import { Problem } from '../../platform/problem';
import { shutdown } from '../../platform/signals';
import { together } from '../../platform/sql';
import { identifiersIn, scrubNotes } from './notes';
import { eventIdsOf, payloadPages, redactPayloads } from './payloads';

const ROWS_A_LOCK = 100;

/** Leaves a tombstone with the id alone, which keeps later events and reads from bringing anything back. */
function begin(scope: Scope, id: string): Promise<Erasure> {
  return withLock(scope.environment, async ({ tx, environment, now }) => {
    const held = (await loadCustomers(tx, environment, [id])).get(id);
    if (!held && !(await tx.event.findFirst({ where: { environment, customer_id: id }, select: { event_id: true } })))
      throw new Problem('not_found', 'Nothing is known of that customer in this environment.');
    const tombstone = {
      id,
      email: null,
      name: null,
      status: held?.status ?? null,
      former_emails: [],
      custom_values: null,
      marks: null,
      written_at: now,
      erased_at: held?.erased_at ?? now,
    };
    await together(tx, [customersWrite(environment, [tombstone])]);
    await tx.environmentSettings.update({ where: { environment }, data: { has_erasures: true } });
    await audit(tx, scope, 'customer.erased', id);
    const key = { environment, customer_id: id };
    return tx.erasure.upsert({
      where: { environment_customer_id: key },
      create: { ...key, email: held?.email, name: held?.name, former_emails: held?.former_emails },
      update: {},
    });
  });
}

async function holdingIdsOf({
  environment,
  customer_id,
}: Erasure): Promise<{ subscriptions: string[]; grants: string[] }> {
  const held = await db().$queryRaw<{ id: string; account: string | null }[]>`
    SELECT id, account FROM subscriptions WHERE environment = ${environment}::environment
      AND id = ANY(ARRAY(SELECT subscription_id FROM events WHERE customer_id = ${customer_id}))`;
  const grants = await db().$queryRaw<{ id: string }[]>`
    SELECT id FROM grants WHERE environment = ${environment}::environment
      AND (customer_id = ${customer_id} OR account = ANY(${held.flatMap(({ account }) => account ?? [])}::text[])
        OR account IN (SELECT account FROM purchases WHERE customer_id = ${customer_id}))`;
  return { subscriptions: held.map(({ id }) => id), grants: grants.map(({ id }) => id) };
}

function forgetCustomData(environment: Environment, ids: string[]): Promise<void> {
  return withLock(environment, async (lock) => {
    const writes = [...(await loadSubscriptions(lock.tx, environment, ids)).values()].map((stored) => {
      const claims = withoutPersonalData(stored.provenance.claims, lock.rules.policy);
      return {
        stored,
        subscription: { ...stored, provenance: { ...stored.provenance, claims } },
        cause: 'link' as const,
      };
    });
    await publishSubscriptions(lock, writes);
  });
}

function forgetPaymentsCustomData(environment: Environment, ids: string[]): Promise<void> {
  return withLock(environment, async (lock) => {
    const payments = [...(await loadPayments(lock.tx, environment, ids)).values()].map((payment) => {
      const claims = withoutPersonalData(payment.provenance.claims, lock.rules.policy);
      return { ...payment, provenance: { ...payment.provenance, claims } };
    });
    await savePayments(lock, payments, 'link');
  });
}

/** Every step goes in pages and is safe to repeat. Notes come before payloads, which say what to look for in them. */
async function finish(erasure: Erasure): Promise<void> {
  const { environment, customer_id } = erasure;
  const { subscriptions, grants } = await holdingIdsOf(erasure);
  const payments = (await db().payment.findMany({ where: { environment, customer_id }, select: { id: true } })).map(
    ({ id }) => id,
  );
  const events = await eventIdsOf(erasure);

  const identifiers = new Set(identifiersIn(erasure, []));
  for await (const page of payloadPages(environment, events))
    for (const text of identifiersIn(undefined, page)) identifiers.add(text);
  await scrubNotes(environment, [...identifiers], [customer_id, ...subscriptions, ...payments, ...grants, ...events]);

  for await (const page of payloadPages(environment, events)) await redactPayloads(environment, page);
  for (const ids of chunksOf(subscriptions, ROWS_A_LOCK)) await forgetCustomData(environment, ids);
  for (const ids of chunksOf(payments, ROWS_A_LOCK)) await forgetPaymentsCustomData(environment, ids);
  await db().erasure.deleteMany({ where: { environment, customer_id } });
}

/** Returns once the customer's personal data is gone. */
export async function eraseCustomer(scope: Scope, id: string): Promise<void> {
  await finish(await begin(scope, id));
}

/** Carries on with the erasures that a kill or a fault interrupted. */
export async function finishErasures(environment: Environment): Promise<void> {
  for (const erasure of await db().erasure.findMany({ where: { environment } }))
    if (!shutdown().signal.aborted) await finish(erasure);
}

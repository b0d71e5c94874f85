import { chunk } from 'es-toolkit';
import { audit, type Scope } from '../../admin/audit';
import { publishSubscriptions } from '../../billing/feed/publish';
import { redactPayloads } from '../../billing/journal/redaction';
import { withoutPersonalData } from '../../billing/mirror/claims';
import { withLock } from '../../billing/lock';
import { customersWrite, loadCustomers } from '../../billing/mirror/customer-store';
import { loadPayments } from '../../billing/mirror/payment-store';
import { loadSubscriptions } from '../../billing/mirror/subscription-store';
import { savePayments } from '../../billing/feed/save-payments';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import type { Erasure } from '../../platform/generated/client';
import { AppError } from '../../platform/errors';
import { shutdown } from '../../platform/signals';
import { together } from '../../platform/db/sql';
import { addressesOf, patternOf, watchForAddresses } from './addresses';
import { clearNotes, removeAddresses } from './notes';
import { ownIdsOf } from './own-ids';
import { payloadPages, unattributedEventsNaming } from './payloads';
import { stillBilled } from './still-billed';
import { logFault } from '../../platform/log';

const ROWS_A_LOCK = 100;

/** Leaves a tombstone with the id alone, which keeps later events and reads from bringing anything back. */
function begin(scope: Scope, id: string): Promise<Erasure> {
  return withLock(scope.environment, async ({ tx, environment, now }) => {
    const held = (await loadCustomers(tx, environment, [id])).get(id);
    if (!held && !(await tx.event.findFirst({ where: { environment, customer_id: id }, select: { event_id: true } })))
      throw new AppError('not_found', 'Nothing is known of that customer in this environment.');
    const tombstone = {
      id,
      email: null,
      name: null,
      status: held?.status ?? null,
      former_emails: [],
      custom_values: null,
      marks: null,
      written_at: now,
      erased_at: now,
      returned_at: null,
    };
    await together(tx, [customersWrite(environment, [tombstone])]);
    await tx.environmentSettings.update({ where: { environment }, data: { has_erasures: true } });
    await audit(tx, scope, 'customer.erased', id);
    const key = { environment, customer_id: id };
    return tx.erasure.upsert({
      where: { environment_customer_id: key },
      create: { ...key, email: held?.email, former_emails: held?.former_emails },
      // One that is still under way may be from before they became a customer again.
      update: { former_emails: { push: held?.email ? [held.email, ...held.former_emails] : [] } },
    });
  });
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

/** Every step goes in pages and is safe to repeat. The customer's own payloads go late, as they give the addresses. */
async function finish(erasure: Erasure): Promise<void> {
  const { environment, customer_id } = erasure;
  const addresses = await addressesOf(erasure);
  await watchForAddresses(erasure, addresses);
  const pattern = patternOf(addresses);
  const unattributed = await unattributedEventsNaming(environment, customer_id, pattern);
  const { events, subscriptions, payments, noted } = await ownIdsOf(environment, customer_id);

  await clearNotes(environment, customer_id, [...unattributed, ...noted]);
  if (pattern) await removeAddresses(environment, pattern);

  for await (const page of payloadPages(environment, [...unattributed, ...events]))
    await redactPayloads(db(), environment, page);
  for (const ids of chunk(subscriptions, ROWS_A_LOCK)) await forgetCustomData(environment, ids);
  for (const ids of chunk(payments, ROWS_A_LOCK)) await forgetPaymentsCustomData(environment, ids);
  await db().erasure.deleteMany({ where: { environment, customer_id } });
}

/** Returns once the customer's personal data is gone. An erasure cancels nothing, so it names what Paddle still bills. */
export async function eraseCustomer(scope: Scope, id: string): Promise<{ still_billed: string[] }> {
  await finish(await begin(scope, id)).catch((error: unknown) => {
    logFault('erasure not finished', error);
    throw new AppError(
      'unavailable',
      'The erasure has begun and could not be finished, so some of their data can still be read. Oarlock keeps trying.',
    );
  });
  return { still_billed: await stillBilled(scope.environment, id) };
}

/** Carries on with the erasures that a kill or a fault interrupted. */
export async function finishErasures(environment: Environment): Promise<void> {
  for (const erasure of await db().erasure.findMany({ where: { environment }, orderBy: { created_at: 'asc' } }))
    if (!shutdown().signal.aborted) await finish(erasure);
}

export async function isBeingErased(environment: Environment, customer_id: string): Promise<boolean> {
  return (await db().erasure.count({ where: { environment, customer_id } })) > 0;
}

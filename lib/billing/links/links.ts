import type { Holding, PurchaseView, SubscriptionView } from '../../core/types';
import { type AuditEntry, auditEach, type Scope } from '../../admin/audit';
import { inEnvironment, sql, type Sql } from '../../platform/db/sql';
import { subscriptionView } from '../entitlement/views';
import { publishSubscriptions } from '../feed/publish';
import { type Lock, withLock } from '../lock';
import { loadPayments } from '../mirror/payment-store';
import { loadSubscriptions } from '../mirror/subscription-store';
import { selectPurchases } from '../purchases/purchase-store';
import { savePayments } from '../feed/save-payments';
import type { Claims } from '../mirror/claims';
import { loadOwners } from '../mirror/owner';
import { type Link, signToken } from '../mirror/tokens';
import { db, type Tx } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { shared } from '../../platform/shared';
import { requireSecret } from '../../admin/settings/credentials';
import { isTransactionId } from './linkable';

/** How the audit log says that a link was made. A site claims by a verified email. */
type Made = 'linked' | 'claimed';

function linkEntry(
  kind: string,
  subject: string,
  link: Link | null | undefined,
  was: string | null | undefined,
  made: Made,
): Pick<AuditEntry, 'action' | 'subject' | 'detail'> {
  if (!link) return { action: `${kind}.unlinked`, subject, detail: was ? `Was account ${was}` : null };
  return {
    action: `${kind}.${made}`,
    subject,
    detail: `Account ${link.account}${link.resource ? `, resource ${link.resource}` : ''}`,
  };
}

export function withManualLink<T extends { provenance: { claims: Claims } }>(
  held: T,
  link: Link | null | undefined,
): T {
  return { ...held, provenance: { ...held.provenance, claims: { ...held.provenance.claims, manual: link ?? 'none' } } };
}

/** Saves links made by a person or the API, which outrank any token. `null` unlinks, also through later renewals. */
export async function writeLinks(
  lock: Lock,
  actor: string,
  links: Map<string, Link | null>,
  made: Made = 'linked',
): Promise<SubscriptionView[]> {
  const { tx, environment } = lock;
  const held = [...(await loadSubscriptions(tx, environment, [...links.keys()])).values()];
  const writes = held.map((stored) => ({
    stored,
    subscription: withManualLink(stored, links.get(stored.id)),
    cause: 'link' as const,
  }));
  await publishSubscriptions(lock, writes);
  await auditEach(
    tx,
    { environment, actor, now: lock.now },
    held.map(({ id, view }) => linkEntry('subscription', id, links.get(id), view.account, made)),
  );
  return writes.map(({ subscription }) => subscriptionView(subscription, lock.rules, lock.now.getTime()));
}

/** The same for payments, whose purchases all go to one account. Returns the ids of those that are known. */
export async function writePaymentLinks(
  lock: Lock,
  actor: string,
  links: Map<string, Link | null>,
  made: Made = 'linked',
): Promise<string[]> {
  const { tx, environment } = lock;
  const held = [...(await loadPayments(tx, environment, [...links.keys()])).values()].filter(({ state }) => state);
  const owners = await loadOwners(tx, environment, held, lock.rules.policy);
  await savePayments(
    lock,
    held.map((payment) => withManualLink(payment, links.get(payment.id))),
    'link',
  );
  await auditEach(
    tx,
    { environment, actor, now: lock.now },
    held.map(({ id }) => linkEntry('transaction', id, links.get(id), owners.get(id)?.account, made)),
  );
  return held.map(({ id }) => id);
}

/** Returns the payment's purchases that are in a plan. */
export function setPaymentLink(
  { environment, actor }: Scope,
  transactionId: string,
  link: Link | null,
): Promise<PurchaseView[]> {
  return withLock(environment, async (lock) => {
    if ((await writePaymentLinks(lock, actor, new Map([[transactionId, link]]))).length === 0)
      throw new AppError('not_found', 'There is no such completed transaction in this environment.');
    const purchases = await selectPurchases(
      lock.tx,
      environment,
      sql`transaction_id = ${transactionId} AND plan IS NOT NULL ORDER BY id`,
    );
    return purchases.flatMap(({ view }) => view ?? []);
  });
}

export function setLink(
  { environment, actor }: Scope,
  subscriptionId: string,
  link: Link | null,
): Promise<SubscriptionView> {
  return withLock(environment, async (lock) => {
    const [view] = await writeLinks(lock, actor, new Map([[subscriptionId, link]]));
    if (!view) throw new AppError('not_found', 'There is no such subscription in this environment.');
    return view;
  });
}

/** The link that a person's page showed. */
export type SeenLink = Pick<Holding, 'account' | 'resource'>;

export async function requireLink(tx: Tx, environment: Environment, id: string, seen: SeenLink): Promise<void> {
  const [held] = isTransactionId(id)
    ? await selectPurchases(tx, environment, sql`transaction_id = ${id}`)
    : [(await loadSubscriptions(tx, environment, [id], { lock: false })).get(id)?.view];
  if (!held) throw new AppError('not_found', 'There is no such subscription or purchase in this environment.');
  if (held.account === seen.account && held.resource === seen.resource) return;
  const where =
    held.account === null
      ? 'no account'
      : `account ${held.account}${held.resource ? `, resource ${held.resource}` : ''}`;
  throw new AppError(
    'conflict',
    `It has been linked to ${where} since this page was loaded, so nothing was changed. Reload the page.`,
  );
}

/** Links or unlinks a subscription or a payment, unless its link is no longer the one that the person saw. */
export function changeLink(
  { environment, actor }: Scope,
  id: string,
  seen: SeenLink,
  link: Link | null,
): Promise<void> {
  return withLock(environment, async (lock) => {
    await requireLink(lock.tx, environment, id, seen);
    await (isTransactionId(id) ? writePaymentLinks : writeLinks)(lock, actor, new Map([[id, link]]));
  });
}

export async function issueCheckoutToken(environment: Environment, link: Link): Promise<string> {
  await requireSecret();
  const noted = shared('token issuers', () => new Set<Environment>());
  if (!noted.has(environment)) {
    await db().environmentSettings.updateMany({
      where: { environment, issues_tokens: false },
      data: { issues_tokens: true },
    });
    noted.add(environment);
  }
  return signToken(environment, link);
}

/** A query that is false for a seller who asks by customer id alone, who is then not told about unlinked subscriptions. */
export function usesLinksIn(environment: Environment): Sql {
  return sql`SELECT issues_tokens OR trusted_account_key IS NOT NULL
      OR (SELECT min(account) FROM subscriptions WHERE account IS NOT NULL AND ${inEnvironment(environment)}) IS NOT NULL
      OR (SELECT min(account) FROM purchases WHERE account IS NOT NULL AND ${inEnvironment(environment)}) IS NOT NULL AS uses
    FROM environments WHERE ${inEnvironment(environment)}`;
}

export async function usesLinks(environment: Environment): Promise<boolean> {
  const [{ uses }] = await db().$queryRaw<[{ uses: boolean }]>(usesLinksIn(environment));
  return uses;
}

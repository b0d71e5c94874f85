import type { SubscriptionView } from '../../../client/src/types';
import { auditEach, type Scope } from '../../admin/audit';
import { subscriptionView } from '../entitlement/views';
import { publishSubscriptions } from '../feed/publish';
import { type Lock, withLock } from '../lock';
import { loadSubscriptions } from '../mirror/subscription-store';
import { type Link, signToken } from './tokens';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { Problem } from '../../platform/problem';
import { shared } from '../../platform/shared';
import { requireSecret } from '../../admin/settings/credentials';

/** Saves links made by a person or the API, which outrank any token. `null` unlinks, also through later renewals. */
export async function writeLinks(
  lock: Lock,
  actor: string,
  links: Map<string, Link | null>,
): Promise<SubscriptionView[]> {
  const { tx, environment } = lock;
  const held = [...(await loadSubscriptions(tx, environment, [...links.keys()])).values()];
  const writes = held.map((stored) => {
    const claims = { ...stored.provenance.claims, manual: links.get(stored.id) ?? ('none' as const) };
    return {
      stored,
      subscription: { ...stored, provenance: { ...stored.provenance, claims } },
      cause: 'link' as const,
    };
  });
  await publishSubscriptions(lock, writes);
  await auditEach(
    tx,
    { environment, actor },
    held.map(({ id, view }) => {
      const link = links.get(id);
      return link
        ? {
            action: 'subscription.linked',
            subject: id,
            detail: `Account ${link.account}${link.resource ? `, resource ${link.resource}` : ''}`,
          }
        : { action: 'subscription.unlinked', subject: id, detail: view.account && `Was account ${view.account}` };
    }),
  );
  return writes.map(({ subscription }) => subscriptionView(subscription, lock.rules, lock.now.getTime()));
}

export function setLink(
  { environment, actor }: Scope,
  subscriptionId: string,
  link: Link | null,
): Promise<SubscriptionView> {
  return withLock(environment, async (lock) => {
    const [view] = await writeLinks(lock, actor, new Map([[subscriptionId, link]]));
    if (!view) throw new Problem('not_found', 'There is no such subscription in this environment.');
    return view;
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

/** False for a seller who asks by customer id alone, who is then not told about unlinked subscriptions. */
export async function usesLinks(environment: Environment): Promise<boolean> {
  const [{ uses }] = await db().$queryRaw<[{ uses: boolean }]>`
    SELECT issues_tokens OR trusted_account_key IS NOT NULL
      OR (SELECT min(account) FROM subscriptions WHERE account IS NOT NULL AND environment = ${environment}::environment) IS NOT NULL AS uses
    FROM environments WHERE environment = ${environment}::environment`;
  return uses;
}

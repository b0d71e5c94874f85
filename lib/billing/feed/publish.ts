import { withKind } from '../../../client/src/kind';
import type { Holding } from '../../../client/src/types';
import { grantView, type GrantTerms, subscriptionView } from '../entitlement/views';
import type { Subscription } from '../mirror/subscription';
import { type StoredSubscription, subscriptionsWrite } from '../mirror/subscription-store';
import { insertRows, sql, together, type Write } from '../../platform/sql';
import type { Lock } from '../lock';

/** The causes that may change every holding at once. */
export const REPUBLISH_CAUSES = ['catalogue', 'policy', 'upgrade'] as const;
export type RepublishCause = (typeof REPUBLISH_CAUSES)[number];
export const CAUSES = ['event', 'reconciliation', 'link', 'grant', 'time', ...REPUBLISH_CAUSES] as const;
export type Cause = (typeof CAUSES)[number];

interface Published {
  view: Holding;
  version: number;
  cause: Cause;
  event_id?: string | null;
}

export interface SubscriptionWrite {
  subscription: Subscription;
  stored: StoredSubscription | undefined;
  cause: Cause;
  event_id?: string | null;
}

/** Views are always built in one key order, and stored as text. */
function isSame(stored: unknown, view: Holding): boolean {
  return JSON.stringify(withKind<Holding>(stored as Holding)) === JSON.stringify(view);
}

function appended({ environment, head, now }: Lock, changes: Published[]): Write[] {
  if (changes.length === 0) return [];
  const at = now.toISOString();
  const rows = changes.map((change) => ({
    ...change,
    environment,
    subject_id: change.view.id,
    account: change.view.account,
    at,
  }));
  return [
    insertRows('changes', rows),
    sql`UPDATE environments SET feed_head = ${head} WHERE environment = ${environment}::environment`,
  ];
}

/** The only way a subscription is saved, so whatever changes an answer is in the feed. */
export async function publishSubscriptions(
  lock: Lock,
  writes: SubscriptionWrite[],
  alongside: Write[] = [],
): Promise<void> {
  const changes: Published[] = [];
  const rows = writes.flatMap(({ subscription, stored, cause, event_id }) => {
    const { id, state, provenance } = subscription;
    const view = subscriptionView(subscription, lock.rules, lock.now.getTime());
    const unchanged = stored && isSame(stored.view, view);
    if (unchanged && stored === subscription) return [];
    const version = unchanged ? stored.version : (lock.head += 1);
    if (!unchanged) changes.push({ view, version, cause, event_id });
    return [
      {
        id,
        state,
        provenance,
        view,
        version,
        written_at: stored && stored.state === state ? stored.written_at : lock.now,
      },
    ];
  });
  await together(lock.tx, [subscriptionsWrite(lock.environment, rows), ...appended(lock, changes), ...alongside]);
}

export async function publishGrants(
  lock: Lock,
  grants: (GrantTerms & { view: unknown })[],
  cause: Cause,
): Promise<void> {
  const changes: Published[] = [];
  for (const grant of grants) {
    const view = grantView(grant, lock.rules, lock.now.getTime());
    if (isSame(grant.view, view)) continue;
    const version = (lock.head += 1);
    changes.push({ view, version, cause });
    await lock.tx.$executeRaw`
      UPDATE grants SET view = ${JSON.stringify(view)}::json, version = ${version},
        expires_at = CASE WHEN ${view.entitled} THEN ends_at END WHERE id = ${grant.id}`;
  }
  await together(lock.tx, appended(lock, changes));
}

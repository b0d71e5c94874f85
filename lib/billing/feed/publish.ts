import { withKind } from '../../../client/src/kind';
import type { Holding } from '../../../client/src/types';
import { grantView, type GrantTerms, subscriptionView } from '../entitlement/views';
import type { Subscription } from '../mirror/subscription';
import { type StoredSubscription, subscriptionsWrite } from '../mirror/subscription-store';
import { insertRows, rowsOf, sql, together, type Write } from '../../platform/sql';
import type { Lock } from '../lock';
import { firstVersion } from './versions';

/** The causes that may change every holding at once. */
export const REPUBLISH_CAUSES = ['catalogue', 'policy', 'upgrade'] as const;
export type RepublishCause = (typeof REPUBLISH_CAUSES)[number];
export const CAUSES = ['event', 'reconciliation', 'link', 'grant', 'time', ...REPUBLISH_CAUSES] as const;
export type Cause = (typeof CAUSES)[number];

interface NewChange {
  view: Holding;
  version: number;
  follows: number;
  cause: Cause;
  event_id?: string | null;
}

export interface SubscriptionWrite {
  subscription: Subscription;
  /** The row as it was read under this lock, if there is one. */
  stored: StoredSubscription | undefined;
  cause: Cause;
  event_id?: string | null;
}

export type StoredGrant = GrantTerms & { view: unknown };

/** Views are always built in one key order, so equal views are equal text. */
export function isSameView(stored: unknown, view: Holding): boolean {
  return stored !== undefined && JSON.stringify(withKind<Holding>(stored as Holding)) === JSON.stringify(view);
}

function advanceHead(lock: Lock, before: Holding | undefined, after: Holding): Pick<NewChange, 'version' | 'follows'> {
  const follows = lock.head;
  lock.head = lock.published.length > 0 ? follows + 1 : firstVersion(lock.environment, follows, lock.now);
  lock.published.push({ before, after });
  return { version: lock.head, follows };
}

function feedWrites({ environment, head, now }: Lock, changes: NewChange[]): Write[] {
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
  const changes: NewChange[] = [];
  const rows = writes.map(({ subscription, stored, cause, event_id }): StoredSubscription => {
    const view = subscriptionView(subscription, lock.rules, lock.now.getTime());
    if (stored && isSameView(stored.view, view)) return { ...subscription, view, version: stored.version };
    const place = advanceHead(lock, stored?.view, view);
    changes.push({ ...place, view, cause, event_id });
    return { ...subscription, view, version: place.version };
  });
  await together(lock.tx, [subscriptionsWrite(lock.environment, rows), ...feedWrites(lock, changes), ...alongside]);
}

/** Saves the views of these grants, where they differ from what is stored. */
export async function publishGrants(lock: Lock, grants: StoredGrant[], cause: Cause): Promise<void> {
  const changes = grants.flatMap((grant): NewChange[] => {
    const view = grantView(grant, lock.rules, lock.now.getTime());
    return isSameView(grant.view, view)
      ? []
      : [
          {
            ...advanceHead(lock, grant.view ? withKind<Holding>(grant.view as Holding) : undefined, view),
            view,
            cause,
          },
        ];
  });
  if (changes.length === 0) return;
  const rows = changes.map(({ view, version }) => ({
    id: view.id,
    view,
    version,
    expires_at: view.entitled ? view.entitled_until : null,
  }));
  await together(lock.tx, [
    sql`UPDATE grants SET view = given.view, version = given.version, expires_at = given.expires_at
      FROM ${rowsOf('grants', rows)} given WHERE grants.id = given.id`,
    ...feedWrites(lock, changes),
  ]);
}

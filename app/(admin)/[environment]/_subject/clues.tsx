import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { EntityLink } from '@/components/billing/entity-link';
import { Callout } from '@/components/ui/callout';
import { usesLinks } from '@/lib/billing/links/links';
import type { Visit } from '@/lib/admin/auth/guard';
import { titleOf } from '@/lib/operations/desk/attention';
import type { SubjectDetails } from '@/lib/operations/desk/subject';
import { formatDay } from '@/lib/platform/format';
import { FindingFixes } from '../attention/finding-fixes';
import { replay } from '../events/actions';
import { MapPrice } from '../plans/map-price';
import { LinkDialog } from '../subscriptions/link-dialog';

/** The usual causes of a complaint, each with its fix. */
export async function Clues({ visit, details }: { visit: Visit; details: SubjectDetails }): Promise<ReactNode> {
  const { subscriptions, purchases, customers, rules } = details;
  const live = subscriptions.filter(({ view }) => view.entitled);
  const unmapped = new Map(
    live.flatMap(({ items }) => items.filter(({ target }) => !target).map(({ price }) => [price.id, price])),
  );
  const grantNothing = new Map(
    purchases.filter(({ view, ended, ignored }) => !view && !ended && !ignored).map(({ price }) => [price.id, price]),
  );
  // A payment is linked as a whole, so its purchases share one clue.
  const payments = new Map(purchases.filter(({ view }) => view?.entitled).map((file) => [file.transaction_id, file]));
  const paid = [...live.map(({ view }) => view), ...payments.values()];
  const unlinked =
    paid.some(({ account }) => !account) && (await usesLinks(visit.environment))
      ? paid.filter(({ account }) => !account)
      : [];
  const leaving = subscriptions.filter(
    ({ view }) => view.status === 'canceled' || view.scheduled_change?.action === 'cancel',
  );
  const billing = live.filter((file) => !leaving.includes(file));
  const next = billing[0]?.view;

  return (
    <>
      {visit.environment === 'sandbox' && paid.length > 0 && (
        <Callout tone="info" title="This purchase was made in sandbox">
          No real money moved, and it gives no access in production.
        </Callout>
      )}
      {[...unmapped.values()].map((price) => (
        <Callout
          key={price.id}
          tone="warn"
          title="They pay a price that is in no plan"
          actions={<MapPrice visit={visit} rules={rules} price={price} />}
        >
          Until “{price.label}” is mapped, a site that asks about their plan is told no. A grant gives them access
          meanwhile.
        </Callout>
      ))}
      {[...grantNothing.values()].map((price) => (
        <Callout
          key={price.id}
          tone="warn"
          title="They bought a one-time price that grants nothing"
          actions={<MapPrice visit={visit} rules={rules} price={price} />}
        >
          No plan lists “{price.label}” among its one-time prices. Once one does, everyone who bought it has that plan.
          A grant gives them access meanwhile.
        </Callout>
      ))}
      {unlinked.slice(0, 5).map((view) => (
        <Callout
          key={view.id}
          tone="warn"
          title="Paid, but linked to no account"
          actions={
            <LinkDialog
              view={view}
              email={customers.get(view.customer_id ?? '')?.email}
              suggestion={
                [...subscriptions.map((other) => other.view), ...purchases].find(({ account }) => account)?.account
              }
            />
          }
        >
          Your site asks by account, so it does not see this purchase.
        </Callout>
      ))}
      {next && leaving.length > 0 && (
        <Callout
          tone="info"
          title={`One subscription was canceled, but ${billing.length === 1 ? 'another is' : `${billing.length} others are`} still billing`}
        >
          <EntityLink short kind="subscription" id={next.id} />
          {next.current_period && ` is next charged on ${formatDay(next.current_period.ends_at)}.`} Each has to be
          canceled on its own, in Paddle.
        </Callout>
      )}
      {details.stuck.map(({ event_id, event_type, state, reason }) => (
        <Callout
          key={event_id}
          tone="bad"
          title={state === 'failed' ? 'An event of theirs failed' : 'An event of theirs could not be used'}
          actions={
            <ActionButton small action={replay} values={{ id: event_id }}>
              Replay
            </ActionButton>
          }
        >
          <EntityLink kind="event" id={event_id}>
            {event_type}
          </EntityLink>
          : {reason}
        </Callout>
      ))}
      {details.findings.map((finding) => (
        <Callout
          key={finding.kind + finding.subject_id}
          tone="warn"
          title={titleOf(finding)}
          actions={<FindingFixes visit={visit} finding={finding} />}
        >
          {finding.detail}
        </Callout>
      ))}
    </>
  );
}

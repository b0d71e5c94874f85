import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { EntityLink } from '@/components/billing/entity-link';
import { Callout } from '@/components/ui/callout';
import { plansOf } from '@/lib/billing/entitlement/explain';
import { decide } from '@/lib/core/answer';
import { usesLinks } from '@/lib/billing/links/links';
import type { Visit } from '@/lib/admin/auth/guard';
import { NO_CATALOGUE } from '@/lib/core/limits';
import type { Holding } from '@/lib/core/types';
import { causeOfLastCharge } from '@/lib/operations/desk/last-charge';
import { isAbout, questionFor } from '@/lib/operations/desk/person';
import type { SubjectDetails } from '@/lib/operations/desk/subject';
import { formatDay, formatMoment } from '@/lib/platform/format';
import { FindingFixes } from '../attention/finding-fixes';
import { replay } from '../events/actions';
import { MapPrice } from '../plans/map-price';
import { FetchButton } from '../subscriptions/[id]/fetch-button';
import { LinkDialog } from '../subscriptions/link-dialog';
import { titleOf } from '@/lib/operations/attention/findings';

/** The most clues of one kind. */
const MOST = 5;

const STUCK: Partial<Record<string, string>> = {
  failed: 'An event of theirs failed',
  invalid: 'An event of theirs could not be used',
  dismissed: 'An event of theirs was dismissed, and never applied',
};

const CHARGED = {
  kept: 'A cancellation was withdrawn before their last charge',
  canceled_late: 'A cancellation came after their last charge',
};

/** The usual causes of a complaint, each with its fix. */
export async function Clues({ visit, details }: { visit: Visit; details: SubjectDetails }): Promise<ReactNode> {
  const { subscriptions, purchases, customers, rules, stillBilling } = details;
  const live = subscriptions.filter(({ view }) => view.entitled);
  const unmapped = new Map(
    live.flatMap(({ view, items }) =>
      items.filter(({ target }) => !target).map(({ price }) => [price.id, { price, view }]),
    ),
  );
  const grantNothing = new Map(
    purchases.filter(({ view, ended, ignored }) => !view && !ended && !ignored).map((file) => [file.price.id, file]),
  );
  // A payment is linked as a whole, so its purchases share one clue.
  const payments = new Map(purchases.filter(({ view }) => view?.entitled).map((file) => [file.transaction_id, file]));
  const paid = [...live.map(({ view }) => view), ...payments.values()];
  const unlinked =
    paid.some(({ account }) => !account) && (await usesLinks(visit.environment))
      ? paid.filter(({ account }) => !account)
      : [];
  const { customer_id: payer } = details.subject;
  const charges = subscriptions
    .filter(({ view }) => !payer || view.customer_id === payer)
    .flatMap(({ view }) => causeOfLastCharge(details.timeline.moments, view.id) ?? []);
  const accountOf = (customerId: string | null): string | null | undefined =>
    [...subscriptions.map(({ view }) => view), ...purchases].find(
      ({ account, customer_id }) => account && customerId && customer_id === customerId,
    )?.account;

  /** Several people can pay for one account, and a page shows all that they hold. */
  function whoPays(id: string): string {
    const held = [...subscriptions.map(({ view }) => view), ...purchases];
    const customerId = held.find((each) => each.id === id)?.customer_id;
    return customerId && held.some((each) => each.customer_id !== customerId)
      ? ` The payer is ${customers.get(customerId)?.email ?? customerId}.`
      : '';
  }

  function meanwhile(owner: Pick<Holding, 'account' | 'resource' | 'customer_id'>): string {
    const question = questionFor(owner);
    const grants = details.holdings.filter((view) => view.kind === 'grant' && isAbout(question, view));
    const granted = plansOf(decide(question, grants, NO_CATALOGUE));
    return granted ? `Meanwhile a grant gives them ${granted}.` : 'A grant can give them the plan meanwhile.';
  }

  return (
    <>
      {visit.environment === 'sandbox' && paid.length > 0 && (
        <Callout tone="info" title="This purchase was made in sandbox">
          No real money moved, and it gives no access in production.
        </Callout>
      )}
      {[...unmapped.values()].slice(0, MOST).map(({ price, view }) => (
        <Callout
          key={price.id}
          tone="warn"
          title="They pay a price that is in no plan"
          actions={<MapPrice visit={visit} rules={rules} price={price} />}
        >
          Until “{price.label}” is mapped, it adds no plan to what your site is told. {meanwhile(view)}
          {whoPays(view.id)}
        </Callout>
      ))}
      {[...grantNothing.values()].slice(0, MOST).map(({ price, ...file }) => (
        <Callout
          key={price.id}
          tone="warn"
          title="They bought a one-time price that grants nothing"
          actions={<MapPrice visit={visit} rules={rules} price={price} />}
        >
          No plan lists “{price.label}” among its one-time prices. Once one does, it counts from the day they bought it.{' '}
          {meanwhile(file)}
          {whoPays(file.id)}
        </Callout>
      ))}
      {unlinked.slice(0, MOST).map((view) => (
        <Callout
          key={view.id}
          tone="warn"
          title="Paid, but linked to no account"
          actions={
            <LinkDialog
              view={view}
              email={customers.get(view.customer_id ?? '')?.email}
              suggestion={accountOf(view.customer_id)}
            />
          }
        >
          A site that asks by account does not see this {'transaction_id' in view ? 'purchase' : 'subscription'}.
        </Callout>
      ))}
      {stillBilling.slice(0, MOST).map(({ id, status, current_period }) => (
        <Callout key={id} tone="info" title="One subscription was canceled, but another is still billing">
          <EntityLink short kind="subscription" id={id} /> pays for the same thing
          {status !== 'past_due' && current_period && `, and is next billed on ${formatDay(current_period.ends_at)}`}.
          If they meant to stop both, an admin can cancel it.{whoPays(id)}
        </Callout>
      ))}
      {charges.slice(0, MOST).map(({ id, cause, at, renewedAt }) => (
        <Callout key={id} tone="info" title={CHARGED[cause]}>
          <EntityLink short kind="subscription" id={id} /> renewed on {formatMoment(renewedAt)}, and the cancellation
          was {cause === 'kept' ? 'withdrawn' : 'made'} on {formatMoment(at)}. If they should have the money back,
          refund it in Paddle.{whoPays(id)}
        </Callout>
      ))}
      {details.stuck.map(({ event_id, event_type, state, reason, subscription_id }) => (
        <Callout
          key={event_id}
          tone="bad"
          title={STUCK[state]}
          actions={
            state !== 'invalid' ? (
              <ActionButton small action={replay} values={{ id: event_id }}>
                Replay
              </ActionButton>
            ) : (
              subscription_id && <FetchButton small id={subscription_id} />
            )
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
          {subscriptions.length > 1 && (
            <p>
              <EntityLink short kind="subscription" id={finding.subject_id} />
            </p>
          )}
          {finding.detail}
          {whoPays(finding.subject_id)}
        </Callout>
      ))}
    </>
  );
}

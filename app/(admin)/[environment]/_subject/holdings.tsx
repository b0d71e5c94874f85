import type { ReactNode } from 'react';
import type { Visit } from '@/lib/admin/auth/guard';
import type { Question } from '@/lib/core/types';
import { ActionDialog } from '@/components/actions/action-dialog';
import { AccessFlag, periodOf, PlanBadges, ScheduledChange, StateBadge, TestBadge } from '@/components/billing/badges';
import { EntityLink } from '@/components/billing/entity-link';
import { Badge } from '@/components/ui/badge';
import { Card, Facts, Row } from '@/components/ui/card';
import { Id } from '@/components/ui/copy';
import { testTrafficAmong } from '@/lib/billing/test-traffic/label';
import type { SubjectDetails, SubscriptionFile } from '@/lib/operations/desk/subject';
import { formatDay } from '@/lib/platform/format';
import type { Query } from '../../query';
import { revoke } from '../customers/actions';
import { FetchButton } from '../subscriptions/[id]/fetch-button';
import { CancelDialog } from '../subscriptions/cancel-dialog';
import { LinkDialog, UnlinkDialog } from '../subscriptions/link-dialog';
import { LinkedAccount } from './linked-account';
import { PaddleLink } from './paddle-link';
import { isFound, paged } from './pages';

const ROWS = 10;

export async function SubscriptionCard({
  visit: { environment, isAdmin },
  subject,
  details,
  file,
}: {
  visit: Visit;
  subject: Question;
  details: SubjectDetails;
  file: SubscriptionFile;
}): Promise<ReactNode> {
  const { view, items, linkSource } = file;
  const { id, account, customer_id } = view;
  const email = details.customers.get(customer_id)?.email;
  const isTest = (await testTrafficAmong(environment, 'subscriptions', [id])).has(id);
  return (
    <section aria-label={id} className="panel space-y-4 p-5">
      <div className="flex flex-wrap items-center gap-2">
        <h2 className="mr-auto text-[15px] font-semibold">
          {[...new Set(items.map(({ price }) => price.product_name ?? 'Subscription'))].slice(0, 3).join(', ') ||
            'Subscription'}
        </h2>
        {isTest && <TestBadge />}
        <StateBadge state={view.status} />
        <ScheduledChange view={view} />
        <AccessFlag holding entitled={view.entitled} />
      </div>
      <Facts
        facts={{
          Subscription: !subject.subscription_id && <EntityLink kind="subscription" id={id} />,
          Customer: subject.customer_id !== customer_id && (
            <EntityLink kind="customer" id={customer_id}>
              {email}
            </EntityLink>
          ),
          Items: (
            <ul className="space-y-1">
              {items.map(({ price, quantity, target }) => (
                <li key={price.id} title={price.id}>
                  {quantity > 1 && `${quantity} × `}
                  {price.label}{' '}
                  {target ? (
                    <Badge>{target === 'ignored' ? 'Ignored' : `Plan ${target.key}`}</Badge>
                  ) : (
                    <Badge tone="warn">In no plan</Badge>
                  )}
                </li>
              ))}
            </ul>
          ),
          'Billing period': periodOf(view),
          Payment: file.invoiced && 'By invoice',
          'Access until': view.entitled_until && `${formatDay(view.entitled_until)}, by the past-due limit`,
          Account: account && <LinkedAccount account={account} source={linkSource} />,
          Resource: view.resource,
        }}
      />
      <div className="flex flex-wrap gap-2">
        <LinkDialog view={view} email={email} />
        <UnlinkDialog view={view} />
        <FetchButton small id={id} />
        {!isTest && <PaddleLink small environment={environment} kind="subscription" id={id} />}
        {isAdmin && view.status !== 'canceled' && <CancelDialog environment={environment} id={id} />}
      </div>
    </section>
  );
}

export function GrantsCard({ grants, query }: Pick<SubjectDetails, 'grants'> & { query: Query }): ReactNode {
  const found = grants.filter(({ id, account, resource }) => isFound(query, id, account, resource));
  const [rows, pager] = paged(found, ROWS, 'grants', query);
  if (rows.length === 0) return null;
  return (
    <Card title="Grants" actions={pager} flush>
      {rows.map(({ id, now, note, created_by, ends_at, revoked_at, account, resource }) => (
        <Row
          key={id}
          actions={
            now.entitled && (
              <ActionDialog
                small
                tone="danger"
                label="Revoke"
                title="Revoke this grant?"
                previewOnOpen
                action={revoke}
                values={{ id }}
              />
            )
          }
        >
          <p className="flex flex-wrap items-center gap-2">
            <PlanBadges holding={now} />
            <AccessFlag holding entitled={now.entitled} />
          </p>
          <p>
            For{' '}
            {account === null ? (
              'the Paddle customer'
            ) : (
              <>
                account <LinkedAccount account={account} />
              </>
            )}
            {resource && `, resource ${resource}`}
          </p>
          <p className="text-muted">
            {revoked_at ? `Revoked on ${formatDay(revoked_at)}` : ends_at ? `Until ${formatDay(ends_at)}` : 'For ever'}.
            From {created_by}: {note}
          </p>
        </Row>
      ))}
    </Card>
  );
}

export function FormerCard({ former, query }: Pick<SubjectDetails, 'former'> & { query: Query }): ReactNode {
  const found = former.filter(({ id, account, resource }) => isFound(query, id, account, resource));
  const [rows, pager] = paged(found, ROWS, 'former', query);
  if (rows.length === 0) return null;
  return (
    <Card title="No longer linked" actions={pager} flush>
      {rows.map((view) => (
        <Row key={view.id} actions={<LinkDialog view={view} />}>
          <p className="flex flex-wrap items-center gap-2">
            {view.kind === 'purchase' ? (
              <Id short id={view.transaction_id} />
            ) : (
              <EntityLink short kind="subscription" id={view.id} />
            )}
            <PlanBadges holding={view} />
          </p>
          <p className="text-muted">
            Now linked to {view.account === null ? 'no account' : <LinkedAccount account={view.account} />}
            {view.customer_id && (
              <>
                {' · '}
                <EntityLink kind="customer" id={view.customer_id}>
                  Who paid
                </EntityLink>
              </>
            )}
          </p>
        </Row>
      ))}
    </Card>
  );
}

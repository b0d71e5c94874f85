import type { ReactNode } from 'react';
import type { Question } from '@/client/src/types';
import { Card, Empty } from '@/components/ui/card';
import type { Visit } from '@/lib/admin/auth/guard';
import type { SubjectDetails } from '@/lib/operations/desk/subject';
import type { Query } from '../../query';
import { AnswerCard } from './answer-card';
import { Clues } from './clues';
import { GrantsCard, SubscriptionCard } from './holdings';
import { PurchasesCard } from './purchases-card';
import { TimelineCard } from './timeline-card';

interface Props {
  visit: Visit;
  subject: Question;
  details: SubjectDetails;
  query: Query;
  /** Clues that only one kind of page has. */
  children?: ReactNode;
}

/** The body of a customer's, an account's and a subscription's page. */
export function SubjectView({ visit, subject, details, query, children }: Props): ReactNode {
  return (
    <>
      <AnswerCard environment={visit.environment} subject={subject} details={details} query={query} />
      {children}
      <Clues visit={visit} details={details} />
      <div className="grid items-start gap-5 xl:grid-cols-2">
        <div className="min-w-0 space-y-5">
          {details.subscriptions.length + details.purchases.length === 0 && (
            <Card title="Subscriptions and purchases" flush>
              <Empty title="None">If they have a receipt, search for its invoice number to find who paid.</Empty>
            </Card>
          )}
          {details.subscriptions.map((file) => (
            <SubscriptionCard
              key={file.view.id}
              environment={visit.environment}
              subject={subject}
              details={details}
              file={file}
            />
          ))}
          {details.purchases.length > 0 && <PurchasesCard subject={subject} details={details} />}
          {details.grants.length > 0 && <GrantsCard grants={details.grants} />}
        </div>
        <TimelineCard timeline={details.timeline} several={details.subscriptions.length > 1} query={query} />
      </div>
    </>
  );
}

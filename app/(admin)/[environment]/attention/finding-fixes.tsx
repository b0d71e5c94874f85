import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { LinkButton } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import type { Visit } from '@/lib/admin/auth/guard';
import { type Finding, subjectKindOf, titleOf } from '@/lib/operations/attention/findings';
import { FetchButton } from '../subscriptions/[id]/fetch-button';
import { CancelDialog } from '../subscriptions/cancel-dialog';
import { acknowledge } from './actions';

export function FindingFixes({ visit, finding }: { visit: Visit; finding: Finding }): ReactNode {
  const { kind, subject_id: id, acknowledged_at } = finding;
  const ofPayment = subjectKindOf(finding) !== 'subscription';
  return (
    <>
      {!ofPayment && ['unknown_to_paddle', 'ahead_of_paddle', 'overdue'].includes(kind) && (
        <FetchButton small id={id} />
      )}
      {visit.isAdmin && ['refunded', 'duplicate', 'long_past_due'].includes(kind) && (
        <CancelDialog environment={visit.environment} id={id} when="now" />
      )}
      {ofPayment && visit.isAdmin && (
        <LinkButton small href={`/${visit.environment}/reconciliation`}>
          Go to reconciliation
        </LinkButton>
      )}
      {!acknowledged_at && (
        <ActionDialog
          small
          label="Acknowledge"
          title={titleOf(finding)}
          lead="It moves to the acknowledged list until something new happens. Nobody’s access changes."
          action={acknowledge}
          values={{ kind, id }}
        >
          <Field label="Note" name="note" hint="What you decided, for whoever looks next." required />
        </ActionDialog>
      )}
    </>
  );
}

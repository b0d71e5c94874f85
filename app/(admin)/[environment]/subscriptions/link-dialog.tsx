import type { ReactNode } from 'react';
import type { SubscriptionView } from '@/client/src/types';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Field } from '@/components/ui/field';
import { link } from './actions';

interface Props {
  view: SubscriptionView;
  email?: string | null;
  /** An account that the same customer already pays for. */
  suggestion?: string | null;
}

export function LinkDialog({ view, email, suggestion }: Props): ReactNode {
  const hints = [
    email && `The buyer typed ${email} at checkout, which proves nothing by itself.`,
    suggestion && `They also pay for ${suggestion}.`,
  ];
  return (
    <ActionDialog
      small
      label={view.account ? 'Change link' : 'Link'}
      submit="Link"
      title="Link to an account"
      lead="The account gets this subscription’s access at once, and keeps it through renewals."
      action={link}
      values={{ id: view.id }}
    >
      <Field
        label="Account"
        name="account"
        defaultValue={view.account ?? ''}
        hint={['Your site’s own id for them.', ...hints].filter(Boolean).join(' ')}
        required
      />
      <Field
        label="Resource"
        name="resource"
        defaultValue={view.resource ?? ''}
        hint="Optional: the listing, workspace or other thing that it pays for."
      />
    </ActionDialog>
  );
}

import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { SelectField } from '@/components/ui/field';
import type { CancelRequest } from '@/lib/core/billing';
import { customerIdsOf, customerLabels } from '@/lib/operations/desk/lists';
import type { Environment } from '@/lib/platform/environment';
import { cancel } from './actions';

interface Props {
  environment: Environment;
  id: string;
  when?: CancelRequest['when'];
}

/** It names the payer, who on a shared account may not be the person whose page this is. */
export async function CancelDialog({ environment, id, when = 'period_end' }: Props): Promise<ReactNode> {
  const { [id]: customerId = null } = await customerIdsOf(environment, [id]);
  const payer = customerId && ((await customerLabels(environment, [customerId]))[customerId] ?? customerId);
  return (
    <ActionDialog
      small
      previewOnOpen
      tone="danger"
      label="Cancel subscription"
      dismiss="Go back"
      title="Cancel this subscription in Paddle?"
      lead={`${id}${payer ? `, paid for by ${payer}` : ''}. Paddle refunds nothing, and a subscription that has ended cannot be brought back. Below is who loses what when it ends.`}
      action={cancel}
      values={{ id }}
    >
      <SelectField
        label="When"
        name="when"
        defaultValue={when}
        data-previews
        options={[
          ['period_end', 'At the end of the billing period'],
          ['now', 'Now'],
        ]}
      />
    </ActionDialog>
  );
}

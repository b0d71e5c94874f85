import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { erase } from './actions';

export function EraseDialog({ id }: { id: string }): ReactNode {
  return (
    <ActionDialog
      tone="danger"
      label="Erase"
      submit="Erase personal data"
      title="Erase this customer’s personal data?"
      action={erase}
      values={{ id }}
      lead="Their name, email and address are removed everywhere, payloads included, and later events will not bring them back. Their access is unchanged. This cannot be undone."
    />
  );
}

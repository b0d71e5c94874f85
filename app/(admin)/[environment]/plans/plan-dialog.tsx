import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import type { Plan } from '@/lib/billing/catalogue/catalogue';
import { save } from './actions';
import { type Offer, PlanFields } from './plan-fields';

export function PlanDialog({ plan, offers }: { plan?: Plan; offers: Offer[] }): ReactNode {
  return (
    <ActionDialog
      small={Boolean(plan)}
      tone={plan ? 'plain' : 'primary'}
      label={plan ? 'Edit' : 'Add plan'}
      submit="Save plan"
      title={plan ? `Edit ${plan.name}` : 'Add a plan'}
      action={save}
    >
      <PlanFields plan={plan} offers={offers} />
    </ActionDialog>
  );
}

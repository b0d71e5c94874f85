import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Checkbox, Field } from '@/components/ui/field';
import type { Plan } from '@/lib/billing/catalogue/catalogue';
import type { NamedPrice } from '@/lib/billing/catalogue/prices';
import { save } from './actions';

export function PlanDialog({
  plan,
  unmapped,
  labelOf,
}: {
  plan?: Plan;
  unmapped: NamedPrice[];
  labelOf: (id: string) => string;
}): ReactNode {
  const held = [...(plan?.price_ids ?? []), ...(plan?.product_ids ?? [])];
  return (
    <ActionDialog
      small={Boolean(plan)}
      tone={plan ? 'plain' : 'primary'}
      label={plan ? 'Edit' : 'Add plan'}
      submit="Save plan"
      title={plan ? `Edit ${plan.name}` : 'Add a plan'}
      action={save}
      values={{ old_key: plan?.key ?? '' }}
    >
      <Field
        label="Key"
        name="key"
        defaultValue={plan?.key}
        hint="What your site asks about, such as “pro”."
        required
      />
      <Field label="Name" name="name" defaultValue={plan?.name} />
      <Field
        label="Features"
        name="features"
        defaultValue={plan?.features.join(', ')}
        hint="Optional, with commas between. A site can ask about a feature whichever plan gives it."
      />
      {held.length + unmapped.length > 0 && (
        <fieldset className="space-y-1.5">
          <legend className="font-medium">Granted by</legend>
          {held.map((id) => (
            <Checkbox key={id} name="ids" value={id} label={labelOf(id)} defaultChecked />
          ))}
          {unmapped.map(({ id, label }) => (
            <Checkbox key={id} name="ids" value={id} label={label} />
          ))}
        </fieldset>
      )}
      <Field
        label="Other price or product ids"
        name="other_ids"
        placeholder="pri_… pro_…"
        hint="A product id covers all of its prices."
      />
    </ActionDialog>
  );
}

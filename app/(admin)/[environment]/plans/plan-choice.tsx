'use client';

import { type ReactNode, useState } from 'react';
import { Checkbox, Field, SelectField } from '@/components/ui/field';

export function PlanChoice({ plans }: { plans: [key: string, name: string][] }): ReactNode {
  const [plan, setPlan] = useState(plans[0]?.[0] ?? '');
  const [ignored, setIgnored] = useState(false);
  return (
    <>
      {!ignored && plans.length > 0 && (
        <SelectField
          label="Plan"
          name="plan"
          value={plan}
          onChange={({ target }) => setPlan(target.value)}
          options={[...plans, ['', 'A new plan…']]}
        />
      )}
      {!ignored && plan === '' && (
        <Field label="New plan’s key" name="new_plan" hint="What your site asks about, such as “pro”." required />
      )}
      <Checkbox
        name="ignore"
        checked={ignored}
        onChange={({ target }) => setIgnored(target.checked)}
        label="Ignore it instead: it belongs to another product, and grants nothing here"
      />
    </>
  );
}

'use client';

import { type ReactNode, useState } from 'react';
import { Checkbox, Field, SelectField } from '@/components/ui/field';

interface Props {
  plans: [key: string, name: string][];
  suggested?: string;
}

export function PlanChoice({ plans, suggested }: Props): ReactNode {
  const [plan, setPlan] = useState(suggested ?? plans[0]?.[0] ?? '');
  return (
    <>
      {plans.length > 0 && (
        <SelectField
          label="Plan"
          name="plan"
          value={plan}
          onChange={({ target }) => setPlan(target.value)}
          options={[...plans, ['', 'A new plan…']]}
        />
      )}
      {plan === '' && (
        <Field label="New plan’s key" name="new_plan" hint="What your site asks about, such as “pro”." required />
      )}
    </>
  );
}

export function PlanOrIgnore(props: Props): ReactNode {
  const [ignored, setIgnored] = useState(false);
  return (
    <>
      {!ignored && <PlanChoice {...props} />}
      <Checkbox
        name="ignore"
        checked={ignored}
        onChange={({ target }) => setIgnored(target.checked)}
        label="Ignore it instead: it belongs to another product, and grants nothing here"
      />
    </>
  );
}

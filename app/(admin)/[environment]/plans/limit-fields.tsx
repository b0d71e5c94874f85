'use client';

import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import type { Plan } from '@/lib/billing/catalogue/catalogue';

/** Has a row for each limit that any plan names, so that a name is typed once. */
export function LimitFields({ plan, names }: { plan?: Plan; names: string[] }): ReactNode {
  const [rows, setRows] = useState(names);
  const amounts = new Map(Object.entries(plan?.limits ?? {}).map(([name, limit]) => [name, limit ?? 'unlimited']));
  const perUnit = new Map(Object.entries(plan?.limits_per_unit ?? {}));
  return (
    <fieldset className="space-y-2">
      <legend className="font-medium">Limits</legend>
      <p className="text-xs text-muted">
        An amount is a whole number or “unlimited”. “Per unit” is added for each unit bought, such as a seat. With both
        empty, the plan does not have the limit.
      </p>
      {rows.map((name, row) => (
        <div
          key={row}
          role="group"
          aria-label={name || `New limit ${row - names.length + 1}`}
          className="grid grid-cols-[4fr_4fr_3fr] items-start gap-2 not-first-of-type:[&_label]:sr-only"
        >
          <Field label="Limit" name={`limit:${row}`} defaultValue={name} placeholder="projects" autoFocus={!name} />
          <Field label="Amount" name={`amount:${row}`} defaultValue={amounts.get(name)} />
          <Field label="Per unit" name={`per_unit:${row}`} inputMode="numeric" defaultValue={perUnit.get(name)} />
        </div>
      ))}
      <input type="hidden" name="limit_rows" value={rows.length} />
      <Button small onClick={() => setRows([...rows, ''])}>
        Add a limit
      </Button>
    </fieldset>
  );
}

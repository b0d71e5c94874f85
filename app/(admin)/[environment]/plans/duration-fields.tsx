'use client';

import { type ReactNode, useState } from 'react';
import { Field, SelectField } from '@/components/ui/field';
import type { OneTimePrice } from '@/lib/billing/catalogue/catalogue';

/** How long a one-time price grants its plan. Nothing is chosen for a new one, so "for ever" is never an oversight. */
export function DurationFields({ name, saved }: { name: string; saved?: OneTimePrice }): ReactNode {
  const [lasts, setLasts] = useState(saved ? (saved.days ? 'days' : 'ever') : '');
  return (
    <div className="grid grid-cols-[3fr_2fr] items-start gap-3">
      <SelectField
        label="How long"
        name={`lasts:${name}`}
        value={lasts}
        onChange={({ target }) => setLasts(target.value)}
        options={[
          ['', 'Choose…'],
          ['ever', 'For ever'],
          ['days', 'For some days'],
        ]}
      />
      {lasts === 'days' && <Field label="Days" name={`days:${name}`} inputMode="numeric" defaultValue={saved?.days} />}
    </div>
  );
}

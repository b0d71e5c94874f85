'use client';

import { type ReactNode, useState } from 'react';
import { Field, SelectField } from '@/components/ui/field';

/** A dialog mounts its form each time it opens, so each opening has a key of its own. */
export function IdempotencyKey(): ReactNode {
  // Browsers have `randomUUID` only over HTTPS, and an installation may be reached without it.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'));
  return <input type="hidden" name="idempotency_key" value={key} />;
}

export function GrantEnd({ today, suggested }: { today: string; suggested: string }): ReactNode {
  const [lasts, setLasts] = useState('until');
  return (
    <>
      <SelectField
        label="Lasts"
        name="lasts"
        value={lasts}
        onChange={({ target }) => setLasts(target.value)}
        options={[
          ['until', 'Until a day'],
          ['for_ever', 'For ever'],
        ]}
      />
      {lasts === 'until' && (
        <Field
          label="Last day"
          name="ends_at"
          type="date"
          min={today}
          defaultValue={suggested}
          hint="Access ends after this day, in UTC."
          required
        />
      )}
    </>
  );
}

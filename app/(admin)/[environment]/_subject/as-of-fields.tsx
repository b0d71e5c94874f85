'use client';

import { debounce, useQueryState } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { useHydrated } from '@/components/ui/hydrated';

/** Two fields, because a browser gives no value for a `datetime-local` until its time is filled in too. */
export function AsOfFields(): ReactNode {
  const [at, setAt] = useQueryState('at', { defaultValue: '', shallow: false, limitUrlUpdates: debounce(250) });
  const [day = '', time = ''] = at.split('T');
  const set = (...parts: [day: string, time: string]): void => void setAt(parts[1] ? parts.join('T') : parts[0]);
  const control = { className: 'control', disabled: !useHydrated() };
  return (
    <div className="flex flex-wrap items-center gap-2 text-muted">
      <label className="flex items-center gap-2">
        As of (UTC)
        <input {...control} type="date" value={day} onChange={({ target }) => set(target.value, time)} />
      </label>
      <label className="flex items-center gap-2">
        Time (optional)
        <input {...control} type="time" value={time} onChange={({ target }) => set(day, target.value)} />
      </label>
    </div>
  );
}

/** Only the reader closes it, so emptying a field inside it does not. */
export function Disclosure({
  summary,
  startsOpen,
  children,
}: {
  summary: string;
  startsOpen: boolean;
  children: ReactNode;
}): ReactNode {
  const [open] = useState(startsOpen);
  return (
    <details open={open} className="border-t px-5">
      <summary className="py-3 font-medium text-muted hover:text-ink">{summary}</summary>
      <div className="space-y-3 pb-5">{children}</div>
    </details>
  );
}

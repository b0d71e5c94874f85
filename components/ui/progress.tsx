import clsx from 'clsx';
import type { ReactNode } from 'react';

/** With no total it shows only that something is happening. */
export function Progress({ done, total, label }: { done: number; total: number | null; label: string }): ReactNode {
  const percent = total ? Math.min(100, Math.round((100 * done) / total)) : undefined;
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className="h-1.5 w-full overflow-hidden rounded-full bg-raised"
    >
      <div
        className={clsx('h-full rounded-full bg-accent transition-[width]', percent === undefined && 'animate-pulse')}
        style={{ width: `${percent ?? 100}%` }}
      />
    </div>
  );
}

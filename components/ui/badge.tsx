import clsx from 'clsx';
import type { ReactNode } from 'react';

export const TONES = {
  good: 'bg-good-soft text-good',
  warn: 'bg-warn-soft text-warn',
  bad: 'bg-bad-soft text-bad',
  info: 'bg-accent-soft text-accent',
  neutral: 'bg-raised text-muted',
};
export type Tone = keyof typeof TONES;

/** A label longer than any of ours is someone's own text. It wraps on a card, and is cut short in a table. */
const LONGEST_LABEL = 20;

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const long = typeof children === 'string' && children.length > LONGEST_LABEL;
  return (
    <span
      className={clsx(
        'inline-flex min-h-5.5 items-center gap-1 rounded-md px-1.5 text-xs font-medium whitespace-nowrap tabular-nums [&_svg]:size-3',
        TONES[tone],
      )}
    >
      {long ? (
        <span title={children} className="py-0.5 whitespace-normal in-[td]:max-w-32 in-[td]:truncate">
          {children}
        </span>
      ) : (
        children
      )}
    </span>
  );
}

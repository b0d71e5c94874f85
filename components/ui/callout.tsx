import clsx from 'clsx';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Tone, TONES } from './badge';

const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, info: Info, neutral: Info };

interface Props {
  tone: Tone;
  title?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone, title, actions, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={clsx('flex flex-wrap items-start gap-x-4 gap-y-2 rounded-xl px-4 py-3', TONES[tone])}>
      <div className="flex min-w-0 flex-1 basis-64 gap-2.5 py-1">
        <Icon className="mt-0.5 size-4 shrink-0" aria-hidden />
        <div className="min-w-0 space-y-0.5 text-ink">
          {title && <p className="font-semibold">{title}</p>}
          {children && <div>{children}</div>}
        </div>
      </div>
      {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
    </div>
  );
}

/** The one thing that a page has to say, said first. */
export function Headline({ tone, title, actions, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="flex flex-wrap items-start gap-4 p-5">
      <div className="flex min-w-0 flex-1 basis-72 gap-4">
        <span className={clsx('grid size-10 shrink-0 place-items-center rounded-full', TONES[tone])}>
          <Icon className="size-5" aria-hidden />
        </span>
        <div className="min-w-0 space-y-1 self-center">
          <h2 className="text-base font-semibold tracking-tight sm:text-lg">{title}</h2>
          {children && <div className="space-y-1 text-muted">{children}</div>}
        </div>
      </div>
      {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
    </div>
  );
}

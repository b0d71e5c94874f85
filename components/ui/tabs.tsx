import clsx from 'clsx';
import type { ReactNode } from 'react';
import { formatNumber } from '@/lib/platform/format';
import { Badge } from './badge';
import { Link } from './link';

export interface Tab {
  href: string;
  label: string;
  current: boolean;
  count?: number | string;
  urgent?: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav aria-label={label} className="flex flex-wrap gap-x-5 shadow-[inset_0_-1px_var(--line)]">
      {tabs.map(({ href, label, current, count, urgent }) => (
        <Link
          key={label}
          href={href}
          aria-current={current ? 'page' : undefined}
          className={clsx(
            'flex h-10 shrink-0 items-center gap-1.5 border-b-2 font-medium -outline-offset-2',
            current ? 'border-accent text-ink' : 'border-transparent text-muted hover:text-ink',
          )}
        >
          {label}{' '}
          {count !== undefined && (
            <Badge tone={urgent && count ? 'warn' : 'neutral'}>
              {typeof count === 'number' ? formatNumber(count) : count}
            </Badge>
          )}
        </Link>
      ))}
    </nav>
  );
}

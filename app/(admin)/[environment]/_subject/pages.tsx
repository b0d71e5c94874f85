import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { formatNumber } from '@/lib/platform/format';
import { type Query, withQuery } from '../../query';

/** Returns one page of a list, and the links to the others. `name` holds the page's number in the address. */
export function paged<T>(all: T[], size: number, name: string, query: Query): [rows: T[], pager: ReactNode] {
  if (all.length <= size) return [all, null];
  const last = Math.ceil(all.length / size);
  const page = Math.min(Math.max(Number.parseInt(query[name] ?? '') || 1, 1), last);
  const start = (page - 1) * size;
  const rows = all.slice(start, start + size);
  const linkTo = (other: number, label: string): ReactNode => (
    <LinkButton small scroll={false} href={withQuery('', { ...query, [name]: String(other) })}>
      {label}
    </LinkButton>
  );
  return [
    rows,
    <nav key={name} aria-label={`Pages of ${name}`} className="flex flex-wrap items-center gap-2 text-muted">
      {formatNumber(start + 1)}–{formatNumber(start + rows.length)} of {formatNumber(all.length)}
      {page > 1 && linkTo(page - 1, 'Previous')}
      {page < last && linkTo(page + 1, 'Next')}
    </nav>,
  ];
}

/** Whether any of these ids contains what was typed into "Find". */
export function isFound({ find }: Query, ...ids: (string | null | undefined)[]): boolean {
  return !find || ids.some((id) => id?.toLowerCase().includes(find.trim().toLowerCase()));
}

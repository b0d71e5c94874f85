'use client';

import { type ReactNode, useSyncExternalStore } from 'react';
import { formatMoment, formatSpan } from '@/lib/platform/format';
import { useHydrated } from './hydrated';

const TICK_MS = 10_000;

function subscribe(onTick: () => void): () => void {
  const timer = setInterval(onTick, TICK_MS);
  return () => clearInterval(timer);
}

const tick = (): number => Math.floor(Date.now() / TICK_MS) * TICK_MS;

/** Relative, with the exact time and zone on hover, or beside it with `exact`. */
export function Time({ at, exact }: { at: Date | string; exact?: boolean }): ReactNode {
  const date = new Date(at);
  const since = useSyncExternalStore(subscribe, tick, tick) - date.getTime();
  const relative =
    Math.abs(since) < 45_000 ? 'just now' : since > 0 ? `${formatSpan(since)} ago` : `in ${formatSpan(since)}`;
  const local =
    useHydrated() && date.getTimezoneOffset() !== 0
      ? `\n${date.toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' })}`
      : '';
  return (
    <time
      dateTime={date.toISOString()}
      title={formatMoment(date) + local}
      className={exact ? undefined : 'whitespace-nowrap'}
      suppressHydrationWarning
    >
      {exact ? `${formatMoment(date)} (${relative})` : relative}
    </time>
  );
}

'use client';

import { useParams } from 'next/navigation';
import { type ReactNode, useRef, useState } from 'react';
import type { Action } from '@/components/actions/outcome';
import { pathOf } from '@/components/billing/paths';
import { formatNumber } from '@/lib/platform/format';
import type { Shown, WithResult } from './shown';

/** Keeps an action's result until `forget` is called, which a form does when it is edited. */
export function useResult<T>(action: (form: FormData) => Promise<WithResult<T>>): {
  result: T | undefined;
  run: Action;
  forget: () => void;
} {
  const [result, setResult] = useState<T>();
  const edits = useRef(0);
  return {
    result,
    async run(form) {
      const editsWhenSent = edits.current;
      const outcome = await action(form).catch((error: unknown) => {
        setResult(undefined);
        throw error;
      });
      if (edits.current === editsWhenSent) setResult(outcome.result);
      return outcome;
    },
    forget() {
      edits.current += 1;
      setResult(undefined);
    },
  };
}

export function ResultList<Row>({
  title,
  lead,
  list: { count, rows },
  children,
}: {
  title: string;
  lead?: string;
  list: Shown<Row>;
  children: (row: Row) => ReactNode;
}): ReactNode {
  if (count === 0) return null;
  return (
    <div className="space-y-1.5">
      <h3 className="font-medium">
        {title} ({formatNumber(count)})
      </h3>
      <p className="text-xs text-muted empty:hidden">
        {lead}
        {rows.length < count && ` The first ${formatNumber(rows.length)} are shown.`}
      </p>
      <ul
        tabIndex={0}
        aria-label={title}
        className="max-h-72 divide-y overflow-y-auto rounded-lg border text-[13px] *:px-3 *:py-1.5"
      >
        {rows.map((row, index) => (
          <li key={index}>{children(row)}</li>
        ))}
      </ul>
    </div>
  );
}

/** It opens a new tab, because a result is not stored and leaving the page would lose it. */
export function ResultLink({ kind, id }: { kind: 'account' | 'subscription'; id: string }): ReactNode {
  const { environment } = useParams<{ environment: string }>();
  return (
    <a href={pathOf(environment, kind, id)} target="_blank" rel="noreferrer" className="link">
      {id}
    </a>
  );
}

import type { ReactNode } from 'react';

interface Props {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  /** For tables and rows, which run to the edges. */
  flush?: boolean;
  children?: ReactNode;
}

export function Card({ title, lead, actions, flush, children }: Props): ReactNode {
  return (
    <section aria-label={title} className="panel min-w-0 overflow-hidden">
      <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-2 px-5 py-4">
        <div className="min-w-0 flex-1 basis-40">
          <h2 className="text-[15px] leading-7 font-semibold">{title}</h2>
          {lead && <p className="max-w-3xl text-muted">{lead}</p>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children && <div className={flush ? 'divide-y border-t' : 'space-y-4 px-5 pb-5'}>{children}</div>}
    </section>
  );
}

export function Row({ children, actions }: { children: ReactNode; actions?: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-2 px-5 py-3">
      <div className="min-w-0 flex-1 basis-56 space-y-0.5">{children}</div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </div>
  );
}

/** Terms whose value is empty are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-6 gap-y-2">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([term, value]) => (
          <div key={term} className="contents">
            <dt className="whitespace-nowrap text-muted">{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="px-6 py-10 text-center">
      <p className="font-medium">{title}</p>
      {children && <p className="mx-auto mt-1 max-w-md text-muted">{children}</p>}
    </div>
  );
}

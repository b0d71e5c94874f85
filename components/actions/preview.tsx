import type { ReactNode } from 'react';
import type { Impact } from '@/lib/billing/entitlement/impact';
import { plural } from '@/lib/platform/format';
import { Callout } from '../ui/callout';
import type { Outcome } from './outcome';

function Lines({ label, children }: { label: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0) return null;
  return (
    <ul
      tabIndex={0}
      aria-label={label}
      className="max-h-60 divide-y overflow-y-auto rounded-lg border text-[13px] *:px-3 *:py-1.5"
    >
      {children}
    </ul>
  );
}

export function ImpactPreview({ impact: { gaining, losing, named } }: { impact: Impact }): ReactNode {
  const who = (count: number): string =>
    count === 0 ? 'nobody' : plural(count, 'subscription or grant', 'subscriptions or grants');
  return (
    <div className="space-y-2">
      <Callout tone={losing > 0 ? 'warn' : 'info'} title={`Gaining: ${who(gaining)}. Losing: ${who(losing)}.`}>
        Nothing has been saved yet.{named.length < Math.max(gaining, losing) && ' The first of each are listed.'}
      </Callout>
      <Lines label="Who is affected">
        {named
          .toSorted((a, b) => b.loses.length - a.loses.length)
          .map(({ id, label, account, customer_id, gains, loses }) => (
            <li key={id} title={id}>
              <span className="font-medium">{label ?? account ?? customer_id}</span>
              {loses.length > 0 && <span className="text-bad"> loses {loses.join(', ')}</span>}
              {gains.length > 0 && <span className="text-good"> gains {gains.join(', ')}</span>}
            </li>
          ))}
      </Lines>
    </div>
  );
}

export function Preview({ preview }: { preview: NonNullable<Outcome['preview']> }): ReactNode {
  if ('impact' in preview) return <ImpactPreview impact={preview.impact} />;
  const { summary, errors, changes } = preview.links;
  return (
    <div className="space-y-2">
      <Callout tone={errors.length > 0 ? 'warn' : 'info'} title={summary}>
        Nothing has been saved yet.
      </Callout>
      <Lines label="Rows with errors">
        {errors.map((error) => (
          <li key={error} className="text-bad">
            {error}
          </li>
        ))}
      </Lines>
      <Lines label="Links to be made">
        {changes.map((change) => (
          <li key={change}>{change}</li>
        ))}
      </Lines>
    </div>
  );
}

import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Headline } from '@/components/ui/callout';
import type { Health } from '@/lib/operations/health/problems';
import { readProof } from '@/lib/operations/health/proof';
import { formatNumber } from '@/lib/platform/format';
import { SeverityBadge } from '../attention/problem-row';

const TONES = { error: 'bad', warning: 'warn', unchecked: 'neutral', well: 'good' } as const;
const MOST_SHOWN = 5;

export async function Summary({ health }: { health: Health }): Promise<ReactNode> {
  const { environment, verdict, problems, attention } = health;
  const { sentence, notes } = await readProof(health);
  return (
    <Headline
      tone={TONES[verdict]}
      title={sentence}
      actions={
        problems.length > 0 && (
          <LinkButton tone="primary" href={`/${environment}/attention${attention > 0 ? '' : '/acknowledged'}`}>
            {attention > 0 ? 'See what needs attention' : 'See what was acknowledged'}
          </LinkButton>
        )
      }
    >
      {problems.length > 0 && (
        <ul aria-label="Problems" className="space-y-1.5 py-1.5 text-ink">
          {problems.slice(0, MOST_SHOWN).map(({ key, severity, message }) => (
            <li key={key}>
              <SeverityBadge severity={severity} /> {message}
            </li>
          ))}
          {problems.length > MOST_SHOWN && <li>and {formatNumber(problems.length - MOST_SHOWN)} more</li>}
        </ul>
      )}
      {notes.length > 0 && <p>{notes.join(' ')}</p>}
    </Headline>
  );
}

import { Circle, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Card, Row } from '@/components/ui/card';
import type { Visit } from '@/lib/admin/auth/guard';
import { webhookUrl } from '@/lib/admin/settings/destinations';
import type { Checklist } from '@/lib/operations/health/checklist';

interface Step {
  done: boolean;
  title: string;
  help: ReactNode;
  link: [path: string, label: string];
}

function stepsOf({ environment }: Visit, list: Checklist): Step[] {
  const url = webhookUrl(environment);
  const side = list.paddleSide;
  const paddleSide: Step[] =
    side && !side.unchecked
      ? [
          {
            done: side.problems.length === 0,
            title: 'Paddle’s destination points here, is active and has the events',
            help: side.problems.join(' '),
            link: ['settings', 'Check again'],
          },
        ]
      : [];
  return [
    {
      done: list.destination,
      title: 'Add a destination',
      help: (
        <>
          In Paddle, create a notification destination for <code>{url}</code> and save its secret here.
        </>
      ),
      link: ['settings', 'Add destination'],
    },
    {
      done: list.event,
      title: 'Receive a first event',
      help:
        environment === 'production' ? (
          'It comes with your next sale or renewal, or with the import.'
        ) : (
          <>
            Make a test purchase, or run <code>oarlock send purchase --url {url}</code>
          </>
        ),
      link: ['events', 'Open the journal'],
    },
    {
      done: list.plan,
      title: 'Map prices to plans',
      help: 'Your site then asks about “pro”, and never about a price id.',
      link: ['plans', 'Add a plan'],
    },
    {
      done: list.siteKey,
      title: 'Create a key for your site',
      help: 'Your site sends it with every question.',
      link: ['settings/site', 'Create a key'],
    },
    {
      done: list.paddleKey,
      title: 'Save a Paddle API key',
      help: 'Optional. With it Oarlock imports your subscriptions, and heals whatever Paddle failed to deliver.',
      link: ['settings#api-key', 'Save a key'],
    },
    ...paddleSide,
    ...(list.paddleKey
      ? [
          {
            done: list.imported,
            title: 'Import from Paddle',
            help: 'It starts by itself five minutes after the key is saved. You can preview or start it now.',
            link: ['reconciliation', 'Import'],
          } satisfies Step,
        ]
      : []),
  ];
}

/** Whole on a new install; afterwards only what is left, and nothing once all is done. */
export function SetupChecklist({ visit, checklist }: { visit: Visit; checklist: Checklist }): ReactNode {
  const steps = stepsOf(visit, checklist);
  const left = steps.filter(({ done }) => !done);
  if (checklist.event && (left.length === 0 || !visit.isAdmin)) return null;
  return (
    <Card
      title="Set-up checklist"
      lead={`${steps.length - left.length} of ${steps.length} done.${visit.isAdmin ? '' : ' An admin does these.'}`}
      flush
    >
      {(checklist.event ? left : steps).map(({ done, title, help, link: [path, label] }) => (
        <Row
          key={title}
          actions={
            !done &&
            visit.isAdmin && (
              <LinkButton
                small
                tone={title === left[0]?.title ? 'primary' : 'plain'}
                href={`/${visit.environment}/${path}`}
              >
                {label}
              </LinkButton>
            )
          }
        >
          <div className="flex gap-3">
            {done ? (
              <CircleCheck role="img" aria-label="Done" className="size-5 shrink-0 text-good" />
            ) : (
              <Circle role="img" aria-label="To do" className="size-5 shrink-0 text-edge" />
            )}
            <div>
              <p className="font-medium">{title}</p>
              {!done && <p className="text-muted">{help}</p>}
            </div>
          </div>
        </Row>
      ))}
    </Card>
  );
}

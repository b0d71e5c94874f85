import type { Metadata } from 'next';
import { notFound } from 'next/navigation';
import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ImpactPreview } from '@/components/actions/preview';
import { toneOf } from '@/components/billing/badges';
import { AutoRefresh } from '@/components/ui/auto-refresh';
import { LinkButton } from '@/components/ui/button';
import { Headline } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { PageHeader } from '@/components/ui/page-header';
import { Progress } from '@/components/ui/progress';
import { Time } from '@/components/ui/time';
import { guardPage } from '@/lib/admin/auth/guard';
import { labelImpact } from '@/lib/operations/desk/lists';
import { formatNumber } from '@/lib/platform/format';
import { describeReport, type Report, type Stage, titleOfRun } from '@/lib/operations/reconcile/report';
import { findRun } from '@/lib/operations/reconcile/runs';
import { idOf, type PageProps } from '../../../query';
import { startRun } from '../actions';

export const metadata: Metadata = { title: 'Run' };

const TITLES = {
  clean: 'Clean: nothing differed from Paddle.',
  healed: 'Healed: Oarlock brought the mirror up to date with Paddle.',
  incomplete: 'Incomplete: the mirror may differ from Paddle.',
  not_checked: 'Not checked: Paddle could not be asked.',
};

const IMPORTED = 'Imported: the mirror is up to date with Paddle.';

const STAGE_TITLES: Record<Stage, string> = {
  events: 'Reading events',
  subscriptions: 'Reading subscriptions',
  payments: 'Reading payments',
  adjustments: 'Reading refunds and other adjustments',
  customers: 'Reading customers',
  prices: 'Reading prices',
  answers: 'Checking stored answers',
};

function progressOf({ stage, done, total }: Report): string {
  return [
    stage && `${formatNumber(done)}${total && total >= done ? ` of ${formatNumber(total)}` : ''}.`,
    stage === 'payments' &&
      'Paddle gives these 30 at a time, so a long history is slow. Later runs read only what is new.',
    'It carries on if you leave this page.',
  ]
    .filter(Boolean)
    .join(' ');
}

function previewTitle({ ran_to_end, confirmed }: Report): string {
  if (!ran_to_end) return 'The preview could not be finished, and nothing was written.';
  return confirmed
    ? 'The effect has changed since your preview, so nothing was written. This is the new one.'
    : 'This was a preview, so nothing was written.';
}

export default async function RunPage(props: PageProps): Promise<ReactNode> {
  const { environment, isAdmin } = await guardPage(props.params);
  const { kind, state, result, reason, report, actor, created_at } =
    (await findRun(environment, await idOf(props))) ?? notFound();
  const { stage, done, total } = report;
  const impact = report.ran_to_end && report.impact;
  const { affected } = report;
  const forced = kind === 'force_preview';
  const actions = impact ? (
    isAdmin && (
      <ActionButton
        tone={forced ? 'danger' : 'primary'}
        action={startRun}
        values={{ kind: forced ? 'force' : 'full', confirmed: impact.digest }}
      >
        {forced ? 'Run the forced resync' : 'Run it for real'}
      </ActionButton>
    )
  ) : (
    <>
      {report.fetched > 0 && <LinkButton href={`/${environment}/events?source=fetched`}>Fetched events</LinkButton>}
      {report.added + report.corrected + report.ended + (report.payments ?? 0) > 0 && (
        <LinkButton href={`/${environment}/events?source=correction`}>Corrections</LinkButton>
      )}
    </>
  );
  return (
    <>
      <PageHeader
        back={{ href: `/${environment}/reconciliation`, label: 'Reconciliation' }}
        title={titleOfRun({ kind, report })}
        lead={
          <span>
            Started by {actor}, <Time exact at={created_at} />
          </span>
        }
      />
      {result ? (
        <div className="panel">
          <Headline
            tone={impact ? (report.confirmed ? 'warn' : 'info') : toneOf(result)}
            title={
              report.impact ? previewTitle(report) : report.is_import && result === 'healed' ? IMPORTED : TITLES[result]
            }
            actions={actions}
          >
            <p>
              {reason} {describeReport(report)}
              {report.ran_to_end && report.payments === 0 && ' Payments and adjustments were compared too.'}
            </p>
          </Headline>
        </div>
      ) : (
        <Card
          title={state === 'queued' ? 'Waiting for its turn' : stage ? STAGE_TITLES[stage] : 'Reading from Paddle'}
          lead={progressOf(report)}
        >
          <Progress done={done} total={total} label="Reconciliation" />
          <AutoRefresh everyMs={700} />
        </Card>
      )}
      {impact && (
        <Card title="Who would gain or lose access">
          <ImpactPreview impact={await labelImpact(environment, impact)} />
        </Card>
      )}
      {result && affected && affected.named.length > 0 && (
        <Card title="Who gained or lost access">
          <ImpactPreview done impact={await labelImpact(environment, affected)} />
        </Card>
      )}
    </>
  );
}

import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AutoRefresh } from '@/components/ui/auto-refresh';
import { LinkButton } from '@/components/ui/button';
import { Headline } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { countAttention } from '@/lib/operations/desk/attention';
import { tallies } from '@/lib/billing/journal/counts';
import { lastDeliveryAt } from '@/lib/billing/journal/read';
import { lastReconciliation, listRuns } from '@/lib/operations/reconcile/runs';
import { readActivity } from '@/lib/operations/health/activity';
import { readChecklist } from '@/lib/operations/health/checklist';
import { readProof } from '@/lib/operations/health/proof';
import { type PageProps, queryOf } from '../../query';
import { RunsTable } from '../reconciliation/runs-table';
import { AnswerTimesChart, DeliveriesChart } from './charts';
import { SetupChecklist } from './checklist';
import { Figures, StatusBars } from './figures';

export const metadata: Metadata = { title: 'Overview' };

const TONES = { well: 'good', attention: 'warn', unchecked: 'neutral' } as const;

export default async function OverviewPage(props: PageProps): Promise<ReactNode> {
  const visit = await guardPage(props.params);
  const { environment } = visit;
  const checklist = await readChecklist(environment);
  if (!checklist.event) {
    return (
      <>
        <PageHeader
          title={`Set up ${environment}`}
          lead="A few steps take you from Paddle to your site’s first answer."
        />
        <SetupChecklist visit={visit} checklist={checklist} />
        <AutoRefresh everyMs={5000} />
      </>
    );
  }

  const span = (await queryOf(props)).span === 'day' ? 'day' : 'month';
  const [proof, attention, lastDelivery, lastRun, statuses, activity, runs] = await Promise.all([
    readProof(environment),
    countAttention(environment),
    lastDeliveryAt(environment),
    lastReconciliation(environment),
    tallies(environment, 'status'),
    readActivity(environment, span),
    listRuns(environment, { notable: true }, undefined, 4),
  ]);
  return (
    <>
      <h1 className="sr-only">Overview</h1>
      <div className="panel">
        <Headline
          tone={TONES[proof.verdict]}
          title={proof.sentence}
          actions={
            attention.open > 0 && (
              <LinkButton tone="primary" href={`/${environment}/attention`}>
                See what needs attention
              </LinkButton>
            )
          }
        >
          {proof.notes.length > 0 && <p>{proof.notes.join(' ')}</p>}
        </Headline>
        <Figures
          environment={environment}
          lastDelivery={lastDelivery}
          lastRun={lastRun}
          attention={attention}
          statuses={statuses}
        />
      </div>
      <SetupChecklist visit={visit} checklist={checklist} />
      <div className="grid gap-5 xl:grid-cols-[3fr_2fr]">
        <Card
          title="Deliveries"
          lead={span === 'day' ? 'The last 24 hours, by outcome.' : 'The last 30 days, by outcome.'}
          actions={
            <LinkButton small scroll={false} href={span === 'day' ? `/${environment}` : `/${environment}?span=day`}>
              {span === 'day' ? 'Show 30 days' : 'Show 24 hours'}
            </LinkButton>
          }
        >
          <DeliveriesChart buckets={activity.buckets} />
        </Card>
        <Card title="Answer times" lead="The slowest, against Paddle’s five seconds.">
          <AnswerTimesChart buckets={activity.buckets} />
          <p className="text-xs text-muted">{activity.speed}</p>
        </Card>
        <Card
          title="Recent runs"
          flush
          actions={
            <LinkButton small href={`/${environment}/reconciliation`}>
              All runs
            </LinkButton>
          }
        >
          <RunsTable runs={runs.rows} brief />
        </Card>
        <Card title="Subscriptions by status">
          <StatusBars environment={environment} statuses={statuses} />
        </Card>
      </div>
      <AutoRefresh everyMs={30_000} />
    </>
  );
}

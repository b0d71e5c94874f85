import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AutoRefresh } from '@/components/ui/auto-refresh';
import { LinkButton } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { tallies } from '@/lib/billing/journal/counts';
import { listRuns } from '@/lib/operations/reconcile/runs';
import { readActivity } from '@/lib/operations/health/activity';
import { readChecklist } from '@/lib/operations/health/checklist';
import { readHealth } from '@/lib/operations/health/problems';
import { type PageProps, queryOf } from '../../query';
import { KeepUp } from '../attention/keep-up';
import { RunsTable } from '../reconciliation/runs-table';
import { AnswerTimesChart, DeliveriesChart } from './charts';
import { SetupChecklist } from './checklist';
import { Figures, StatusBars } from './figures';
import { Summary } from './summary';

export const metadata: Metadata = { title: 'Overview' };

export default async function OverviewPage(props: PageProps): Promise<ReactNode> {
  const visit = await guardPage(props.params);
  const { environment } = visit;
  const [checklist, health] = await Promise.all([readChecklist(environment), readHealth(environment)]);
  if (!checklist.event) {
    return (
      <>
        <PageHeader
          title={`Set up ${environment}`}
          lead="A few steps take you from Paddle to your site’s first answer."
        />
        {health.problems.length > 0 && (
          <div className="panel">
            <Summary health={health} />
          </div>
        )}
        <SetupChecklist visit={visit} checklist={checklist} />
        <AutoRefresh everyMs={5000} />
      </>
    );
  }

  const span = (await queryOf(props)).span === 'day' ? 'day' : 'month';
  const [statuses, activity, runs] = await Promise.all([
    tallies(environment, 'status'),
    readActivity(environment, span),
    listRuns(environment, { notable: true }, undefined, 4),
  ]);
  return (
    <>
      <h1 className="sr-only">Overview</h1>
      <div className="panel">
        <Summary health={health} />
        <Figures health={health} statuses={statuses} />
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
      <KeepUp digest={health.digest} />
      <AutoRefresh everyMs={30_000} />
    </>
  );
}

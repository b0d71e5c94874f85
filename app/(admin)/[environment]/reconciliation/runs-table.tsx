'use client';

import type { ReactNode } from 'react';
import { StateBadge } from '@/components/billing/badges';
import { column, DataTable } from '@/components/data-table/data-table';
import { Empty } from '@/components/ui/card';
import { Link } from '@/components/ui/link';
import { Time } from '@/components/ui/time';
import { describeReport, titleOfRun } from '@/lib/operations/reconcile/report';
import type { Run } from '@/lib/operations/reconcile/runs';

const BRIEF = [
  column<Run>('Run', (run) => (
    <Link
      href={`/${run.environment}/reconciliation/${run.id}`}
      className="font-medium whitespace-nowrap hover:text-accent hover:underline"
    >
      {titleOfRun(run)}
    </Link>
  )),
  column<Run>('Result', (run) => (
    <StateBadge state={run.report.impact && run.report.ran_to_end ? 'nothing written' : (run.result ?? run.state)} />
  )),
  column<Run>('Found', (run) => (
    <span className="cell-wrapped max-w-none text-muted">{run.reason ?? describeReport(run.report)}</span>
  )),
  column<Run>('Started', (run) => (
    <span className="text-muted">
      <Time at={run.created_at} />
    </span>
  )),
];
const FULL = [
  ...BRIEF,
  column<Run>('By', (run) => (
    <span title={run.actor} className="cell-clipped text-muted">
      {run.actor}
    </span>
  )),
];

export function RunsTable({ runs, brief }: { runs: Run[]; brief?: boolean }): ReactNode {
  return (
    <DataTable
      label="Runs"
      columns={brief ? BRIEF : FULL}
      rows={runs}
      idOf={(run) => run.id}
      empty={<Empty title="No runs yet">With a Paddle API key saved, Oarlock checks every few minutes.</Empty>}
    />
  );
}

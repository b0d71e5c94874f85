import { countAttention } from '../desk/attention';
import { lastDeliveryAt } from '../../billing/journal/read';
import type { Environment } from '../../platform/environment';
import type { RunKind } from '../reconcile/reconcile';
import type { Result } from '../reconcile/report';
import { lastReconciliation, shortfall } from '../reconcile/runs';
import { credentials } from '../../admin/settings/credentials';

export interface Status {
  ok: boolean;
  needs_attention: number;
  last_delivery_at: Date | null;
  last_reconciliation: { kind: RunKind; result: Result | null; reason: string | null; finished_at: Date | null } | null;
}

export async function readStatus(environment: Environment): Promise<Status> {
  const [attention, last_delivery_at, run, { secretMatches }] = await Promise.all([
    countAttention(environment),
    lastDeliveryAt(environment),
    lastReconciliation(environment),
    credentials(),
  ]);
  const needs_attention = attention.open;
  return {
    ok: needs_attention === 0 && !(await shortfall(environment)) && secretMatches,
    needs_attention,
    last_delivery_at,
    last_reconciliation: run && {
      kind: run.kind,
      result: run.result,
      reason: run.reason,
      finished_at: run.finished_at,
    },
  };
}

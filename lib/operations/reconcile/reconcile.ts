import { ImpactTracker } from '../../billing/entitlement/impact';
import { currentRules } from '../../billing/rules';
import { isPaddleError } from '../../paddle/api';
import type { Environment } from '../../platform/environment';
import { isLocked, isUnavailable, toAppError } from '../../platform/faults';
import { plural } from '../../platform/format';
import { shutdown } from '../../platform/signals';
import { MINUTE } from '../../platform/time';
import { paddleAccess } from '../../admin/settings/paddle-key';
import { checkAnswers } from './answers';
import { catchUp } from './catch-up';
import { checkDestination, lastCheck } from './destination-check';
import { compareCustomers } from './customers';
import { readPriceNames, refreshPrices } from './prices';
import { compareAdjustments, comparePayments } from './payments';
import { keyDigest } from './positions';
import { previewPurchases } from './preview';
import { describeFailedRows, describeHealing, type Pass, type Report, type Result, type Stage } from './report';
import { requireSameAccount } from './same-account';
import { compareSubscriptions } from './subscriptions';

export const RUN_KINDS = ['catch_up', 'full', 'force', 'preview', 'force_preview'] as const;
export type RunKind = (typeof RUN_KINDS)[number];

export function isPreview(kind: RunKind): boolean {
  return kind === 'preview' || kind === 'force_preview';
}

export const INTERRUPTED = 'It was interrupted. The next run carries on from where it stopped.';

export interface Conclusion {
  result: Result;
  reason: string | null;
}

interface Options {
  kind: RunKind;
  /** The last run's report, which says where to carry on. */
  previous?: Report;
  onProgress?: Pass['onProgress'];
}

function stagesOf(pass: Pass, kind: RunKind, sellsOnce: boolean): [Stage, () => Promise<void>][] {
  if (kind === 'catch_up')
    return [
      ['events', () => catchUp(pass, pass.report.after_preview ? 0 : MINUTE)],
      ['prices', () => refreshPrices(pass)],
    ];
  // Access depends on payments only where a plan is sold once, so no other seller is asked for these permissions.
  function ifPermitted(error: unknown): void {
    if (sellsOnce || !isPaddleError(error) || error.kind !== 'permission') throw error;
    pass.report.payments_skipped = true;
  }
  return [
    ['events', () => catchUp(pass, 0)],
    ['subscriptions', () => compareSubscriptions(pass)],
    ['payments', () => comparePayments(pass).catch(ifPermitted)],
    ['adjustments', () => compareAdjustments(pass).catch(ifPermitted)],
    ['customers', () => compareCustomers(pass)],
    ['prices', () => readPriceNames(pass)],
    ['answers', () => checkAnswers(pass)],
  ];
}

/** True for a fault that the next stage would meet too. */
function endsTheRun(error: unknown): boolean {
  if (isPaddleError(error)) return error.kind === 'key' || error.kind === 'outage';
  return shutdown().signal.aborted || (isUnavailable(error) && !isLocked(error));
}

/** Returns what went wrong in the stages that failed. One list that cannot be read does not stop the others. */
async function runStages(
  environment: Environment,
  report: Report,
  impact: ImpactTracker,
  options: Options,
): Promise<string[]> {
  const { kind, previous, onProgress } = options;
  const pass = {
    access: await paddleAccess(environment, shutdown().signal),
    force: kind.startsWith('force'),
    preview: isPreview(kind) ? { subscriptions: new Map(), payments: new Map(), customers: new Map() } : undefined,
    impact,
    report,
    onProgress,
  };
  report.key = keyDigest(pass.access);
  if (previous?.key === report.key) report.checkpoint = previous.checkpoint;
  if (kind === 'full') report.is_import = previous?.key !== report.key || (previous.is_import && !previous.ran_to_end);
  const sellsOnce = (await currentRules(environment)).mapping.oneTime.size > 0;
  await requireSameAccount(pass, sellsOnce);
  const faults: string[] = [];
  for (const [stage, run] of stagesOf(pass, kind, sellsOnce)) {
    Object.assign(report, { stage, done: 0, total: null });
    await run().catch((error: unknown) => {
      if (endsTheRun(error)) throw error;
      faults.push(isPaddleError(error) ? error.message : `Reading ${stage} failed. ${toAppError(error).message}`);
    });
  }
  await previewPurchases(pass);
  // An event that Paddle did not deliver is the first sign that the destination is off.
  const inDoubt = kind === 'catch_up' && (report.fetched > 0 || !(await lastCheck(environment)));
  if (kind === 'full' || inDoubt) await checkDestination(pass.access);
  return faults;
}

/** Fills in `report` as it goes, and never throws: a run that fails has a result too. */
export async function reconcile(environment: Environment, report: Report, options: Options): Promise<Conclusion> {
  const impact = new ImpactTracker();
  const effect = isPreview(options.kind) ? 'impact' : 'affected';
  report[effect] = { gaining: 0, losing: 0, named: [], digest: 'unknown' };
  let faults: string[];
  try {
    faults = await runStages(environment, report, impact, options).finally(async () => {
      report[effect] = await impact.result(environment);
    });
    if (report.failed) faults.push(describeFailedRows(report.failed));
    report.ran_to_end = faults.length === 0;
    if (report.differing > 0) {
      faults.push(
        `The mirror differs from Paddle on ${plural(report.differing, 'record')} in a way that only a forced resync settles.`,
      );
    }
  } catch (error) {
    report.interrupted = shutdown().signal.aborted;
    faults = [report.interrupted ? INTERRUPTED : toAppError(error).message];
  }
  if (faults.length > 0) return { result: report.pages > 0 ? 'incomplete' : 'not_checked', reason: faults.join(' ') };
  return { result: describeHealing(report) ? 'healed' : 'clean', reason: null };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { audit, type Scope } from '../../admin/audit';
import { db, type Prisma } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { isUniqueViolation } from '../../platform/faults';
import { newId } from '../../platform/ids';
import { log, logFault } from '../../platform/log';
import { shutdown } from '../../platform/signals';
import { ago, SECOND } from '../../platform/time';
import { INTERRUPTED, reconcile, type RunKind } from './reconcile';
import { emptyReport, type Pass, type Report, RUN_TITLES } from './report';
import { asRun, lastFinished, type Run } from './runs';

export const SCHEDULE = 'schedule';
const HEARTBEAT_MS = SECOND;
const DEAD_AFTER_MS = 15 * SECOND;

function stored(report: Report): Prisma.InputJsonObject {
  return report as unknown as Prisma.InputJsonObject;
}

function createRun(scope: Scope, kind: RunKind, state: Run['state']): Promise<Run> {
  return db().$transaction(async (tx) => {
    const { environment, actor } = scope;
    const run = await tx.run.create({
      data: {
        id: newId('run'),
        environment,
        actor,
        kind,
        state,
        report: stored(emptyReport()),
        heartbeat_at: new Date(),
      },
    });
    if (actor !== SCHEDULE && !kind.endsWith('preview'))
      await audit(tx, scope, 'reconciliation.started', run.id, RUN_TITLES[kind]);
    return asRun(run);
  });
}

/** Two clicks on the button are one run. */
export async function queueRun(scope: Scope, kind: RunKind): Promise<string> {
  const waiting = await db().run.findFirst({ where: { environment: scope.environment, kind, state: 'queued' } });
  return (waiting ?? (await createRun(scope, kind, 'queued'))).id;
}

async function closeDeadRuns(): Promise<void> {
  await db().$executeRaw`
    UPDATE runs SET state = 'finished', result = 'incomplete', reason = ${INTERRUPTED}, finished_at = now(), report = report || '{"interrupted": true}'
    WHERE state = 'running' AND heartbeat_at < ${ago(DEAD_AFTER_MS)}`;
}

/** The index that allows one running run for each environment settles who goes first. */
function unlessBusy<T>(claim: Promise<T>): Promise<T | undefined> {
  return claim.catch((error: unknown) => {
    if (!isUniqueViolation(error)) throw error;
    return undefined;
  });
}

async function execute({ id, environment, kind }: Run, onProgress?: Pass['onProgress']): Promise<Run> {
  const checkpoint = kind === 'full' ? (await lastFinished(environment, ['full']))?.report.checkpoint : null;
  const report = { ...emptyReport(), checkpoint: checkpoint ?? null };
  const heartbeat = setInterval(() => {
    db()
      .run.updateMany({ where: { id, state: 'running' }, data: { heartbeat_at: new Date(), report: stored(report) } })
      .catch((error: unknown) => logFault('run progress not saved', error));
  }, HEARTBEAT_MS);
  const conclusion = await reconcile(environment, report, { kind, checkpoint, onProgress }).finally(() =>
    clearInterval(heartbeat),
  );
  if (!onProgress)
    log()[conclusion.reason ? 'warn' : 'info']({ environment, kind, ...conclusion }, 'reconciliation finished');
  return asRun(
    await db().run.update({
      where: { id },
      data: { ...conclusion, state: 'finished', finished_at: new Date(), report: stored(report) },
    }),
  );
}

/** The oldest queued run, unless another is running. */
export async function nextRun(environment: Environment): Promise<Run | null> {
  const open = await db().run.findMany({
    where: { environment, state: { in: ['queued', 'running'] } },
    orderBy: { id: 'asc' },
  });
  const busy = open.some(
    ({ state, heartbeat_at }) => state === 'running' && heartbeat_at && heartbeat_at > ago(DEAD_AFTER_MS),
  );
  return busy ? null : asRun(open[0] ?? null);
}

export async function executeNextRun(environment: Environment): Promise<void> {
  await closeDeadRuns();
  const run = await nextRun(environment);
  if (!run) return;
  const claimed = await unlessBusy(
    db().run.updateMany({
      where: { id: run.id, state: 'queued' },
      data: { state: 'running', heartbeat_at: new Date() },
    }),
  );
  if (claimed?.count) await execute(run);
}

/** Runs in this process, after any run that is under way. */
export async function runNow(
  scope: Scope,
  kind: RunKind,
  onProgress: Pass['onProgress'],
  onWait: () => void,
): Promise<Run> {
  for (let waited = false; ; waited = true) {
    await closeDeadRuns();
    const run = await unlessBusy(createRun(scope, kind, 'running'));
    if (run) return execute(run, onProgress);
    if (!waited) onWait();
    await sleep(500, undefined, { signal: shutdown().signal });
  }
}

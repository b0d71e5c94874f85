import { sweepForReview } from '../../operations/desk/review';
import { environmentsWithExpiries, publishExpiries } from '../../billing/feed/expiry';
import { nextBulk, runNextBulk } from '../../billing/ingest/bulk';
import { failedEventsDue, replayNewlyMapped, retryFailedEvents } from '../../billing/ingest/retry';
import { tallies, total } from '../../billing/journal/counts';
import { raiseAlerts } from '../../operations/notify/alerts';
import { queueDigestIfDue } from '../../operations/notify/digest';
import { noticesDue, sendNotices } from '../../operations/notify/notices';
import { db, isEmbedded } from '../../platform/database';
import { type Environment, ENVIRONMENTS } from '../../platform/environment';
import { HOUR, MINUTE, SECOND } from '../../platform/time';
import { applyRetention } from '../../operations/privacy/retention';
import { executeNextRun, nextRun } from '../../operations/reconcile/runner';
import { scheduleRuns } from '../../operations/reconcile/schedule';
import { settingsOf } from '../../admin/settings/environment-settings';
import { dispatch, endpointsOwed } from '../../operations/outbound/dispatch';
import { pruneMessages } from '../../operations/outbound/messages';

/** The queue holds no truth. `owed` asks our own tables, so a lost job is only a late one, and `run` is safe to repeat anywhere. */
export interface Task {
  name: string;
  everyMs: number;
  owed?: () => Promise<boolean>;
  run: () => Promise<void>;
}

const any = async (rows: Promise<unknown[]>): Promise<boolean> => (await rows).length > 0;

/** Owed when `stamp` has changed since the last run, and rests for `restFactor` times as long as that run took. */
function onChange(name: string, stamp: () => Promise<string>, run: () => Promise<void>, restFactor = 0): Task {
  let done = '';
  let restUntil = 0;
  return {
    name,
    everyMs: 2 * SECOND,
    owed: async () => Date.now() >= restUntil && (await stamp()) !== done,
    async run() {
      const [started, seen] = [Date.now(), await stamp()];
      await run().finally(() => (restUntil = Date.now() + restFactor * (Date.now() - started)));
      done = seen;
    },
  };
}

function tasksOf(environment: Environment): Task[] {
  const activity = async (): Promise<string> =>
    `${(await settingsOf(environment)).feed_head} ${total(await tallies(environment, 'state'))} ${Math.floor(Date.now() / HOUR)}`;
  return [
    {
      name: `reconcile-${environment}`,
      everyMs: SECOND,
      owed: async () => (await nextRun(environment)) !== null,
      run: () => executeNextRun(environment),
    },
    { name: `schedule-${environment}`, everyMs: 30 * SECOND, run: () => scheduleRuns(environment) },
    { name: `alerts-${environment}`, everyMs: 30 * SECOND, run: () => raiseAlerts(environment) },
    { name: `retention-${environment}`, everyMs: HOUR, run: () => applyRetention(environment) },
    onChange(
      `remap-${environment}`,
      async () => (await settingsOf(environment)).rules_revision,
      () => replayNewlyMapped(environment),
    ),
    onChange(`review-${environment}`, activity, () => sweepForReview(environment), 100),
  ];
}

/** PGlite has no autovacuum. */
async function vacuum(): Promise<void> {
  if (isEmbedded()) await db().$executeRaw`VACUUM (ANALYZE)`;
}

export function allTasks(): Task[] {
  return [
    ...ENVIRONMENTS.flatMap(tasksOf),
    { name: 'retry', everyMs: 2 * SECOND, owed: () => any(failedEventsDue(1)), run: retryFailedEvents },
    { name: 'bulk', everyMs: SECOND, owed: async () => (await nextBulk()) !== null, run: runNextBulk },
    { name: 'expiry', everyMs: SECOND, owed: () => any(environmentsWithExpiries()), run: publishExpiries },
    { name: 'webhooks', everyMs: SECOND, owed: () => any(endpointsOwed()), run: dispatch },
    { name: 'notices', everyMs: 2 * SECOND, owed: () => any(noticesDue()), run: sendNotices },
    { name: 'digest', everyMs: MINUTE, run: queueDigestIfDue },
    { name: 'prune', everyMs: HOUR, run: pruneMessages },
    { name: 'vacuum', everyMs: 10 * MINUTE, run: vacuum },
  ];
}

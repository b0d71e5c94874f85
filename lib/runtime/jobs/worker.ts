import { setTimeout as sleep } from 'node:timers/promises';
import PgBoss from 'pg-boss';
import { pool } from '../../platform/database';
import { logFault } from '../../platform/log';
import { shutdown } from '../../platform/signals';
import { SECOND } from '../../platform/time';
import { credentials } from '../../admin/settings/credentials';
import { dispatched } from '../../operations/outbound/dispatch';
import { allTasks, type Task } from './tasks';

function pause(ms: number): Promise<void> {
  return sleep(ms, undefined, { signal: shutdown().signal }).catch(() => undefined);
}

async function startBoss(tasks: Task[]): Promise<PgBoss> {
  const boss = new PgBoss({
    db: { executeSql: (text, values) => pool().query(text, values) },
    schedule: false,
    archiveCompletedAfterSeconds: 600,
    deleteAfterHours: 1,
  });
  boss.on('error', (error) => logFault('job queue', error));
  try {
    await boss.start();
    // "short" keeps one job waiting in each queue, however many instances ask for it.
    for (const { name } of tasks)
      await boss.createQueue(name, { name, policy: 'short', retryLimit: 0, expireInHours: 12 });
    return boss;
  } catch (error) {
    await boss.stop({ graceful: false, wait: false });
    throw error;
  }
}

async function keepUp(boss: PgBoss, task: Task): Promise<void> {
  let running = Promise.resolve();
  const worker = await boss.work(task.name, { pollingIntervalSeconds: 60 }, () => {
    running = task.run().catch((error: unknown) => logFault(`${task.name} failed`, error));
    return running;
  });
  while (!shutdown().signal.aborted) {
    try {
      await running;
      // An instance with the wrong secret would take work that it cannot do.
      if ((await credentials()).secretMatches && (await (task.owed?.() ?? true))) {
        await boss.send(task.name, {});
        boss.notifyWorker(worker);
      }
    } catch (error) {
      logFault('job queue', error);
    }
    await pause(task.everyMs);
  }
  await running;
}

/** Resolves after shutdown, once work under way has ended. Deliveries never wait for it, not even for its start. */
export async function runBackgroundWork(): Promise<void> {
  const tasks = allTasks();
  while (!shutdown().signal.aborted) {
    const boss = await startBoss(tasks).catch((error: unknown) => logFault('job queue', error));
    if (!boss) {
      await pause(2 * SECOND);
      continue;
    }
    await Promise.all(tasks.map((task) => keepUp(boss, task)));
    await dispatched();
    await boss.stop({ graceful: false, wait: false });
  }
}

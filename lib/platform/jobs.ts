import { EventEmitter } from 'node:events';
import PgBoss from 'pg-boss';
import type { Tx } from './database';
import type { Environment } from './environment';
import { shared } from './shared';
import { MINUTE, now } from './time';

/** Every job shares one pg-boss queue, because each further queue would need a poll of its own. */
export const QUEUE = 'jobs';

interface InEnvironment {
  environment: Environment;
}

/** Each job's name and what it is given. lib/runtime/jobs/handlers.ts says what it does. */
export interface Jobs {
  outbound: InEnvironment;
  retry: InEnvironment & { event_id: string };
  expiry: InEnvironment;
  remap: InEnvironment;
  republish: InEnvironment;
  erasure: InEnvironment;
}

export type JobName = keyof Jobs;
export type Job = { [Name in JobName]: { name: Name; data: Jobs[Name] } }[JobName];

export function jobSignal(): EventEmitter<{ sent: [] }> {
  return shared('job signal', () => new EventEmitter<{ sent: [] }>());
}

/** Call this after the commit. Without it a job waits for the next poll, which is a few seconds away. */
export function wakeWorker(): void {
  jobSignal().emit('sent');
}

/**
 * Sends a job that exists only if `tx` commits. Call `wakeWorker()` after the commit, unless the job is delayed.
 * Until a server has installed pg-boss in this database, nothing is sent, and the sweep finds the work instead.
 */
export async function sendJob<Name extends JobName>(
  tx: Tx,
  name: Name,
  data: Jobs[Name],
  options: Omit<PgBoss.SendOptions, 'startAfter' | 'db'> & { startAfter?: Date } = {},
): Promise<void> {
  const [{ installed }] = await tx.$queryRaw<[{ installed: boolean }]>`
    SELECT to_regclass('pgboss.job') IS NOT NULL AS installed`;
  if (!installed) return;
  const executeSql = async (text: string, values: unknown[]): Promise<{ rows: unknown[] }> => ({
    rows: await tx.$queryRawUnsafe(text, ...values.map((value) => value ?? null)),
  });
  await new PgBoss({ db: { executeSql } }).send(QUEUE, { name, data }, options);
  const delay = options.startAfter && options.startAfter.getTime() - now().getTime();
  if (delay !== undefined && delay < MINUTE) setTimeout(wakeWorker, Math.max(delay, 0) + 50).unref();
}

import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach } from 'vitest';
import { openQueue } from '@/lib/runtime/jobs/queue';
import { sweep } from '@/lib/runtime/jobs/sweep';

/** Two instances' queues, set afresh before each test. Nothing runs until a test says so. */
export let queues;
let seen;

/** Call it after `withOarlock()`. */
export function withJobs() {
  beforeEach(async () => {
    queues = [await openQueue(), await openQueue()];
    await queues[0].boss.clearStorage();
    seen = [new Map(), new Map()];
  });
  afterEach(() => Promise.all(queues.map((queue) => queue.idle())));
}

/** Runs the jobs that are due on both instances, and the jobs that those send. */
export async function runJobs() {
  for (let taken = [1]; taken.some(Boolean);) {
    // PGlite's clock moves by whole milliseconds, and a job is due only after the moment it was sent.
    await sleep(2);
    taken = await Promise.all(queues.map((queue) => queue.takeJobs()));
    await Promise.all(queues.map((queue) => queue.idle()));
  }
}

export async function sweepAndRunJobs() {
  seen = await Promise.all(queues.map(({ boss }, index) => sweep(boss, seen[index])));
  await runJobs();
}

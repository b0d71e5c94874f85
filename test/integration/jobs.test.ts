import PgBoss from 'pg-boss';
import { expect, it } from 'vitest';
import { db, pool } from '@/lib/platform/database';
import { QUEUE, sendJob } from '@/lib/platform/jobs';
import { fromNow, HOUR } from '@/lib/platform/time';
import { withOarlock } from '../support/oarlock';

withOarlock();
const production = { environment: 'production' } as const;

it('sends a job only with a transaction that commits, and nothing before pg-boss is installed', async () => {
  await db().$transaction((tx) => sendJob(tx, 'remap', production));
  const boss = new PgBoss({
    db: { executeSql: (text, values) => pool().query(text, values) },
    schedule: false,
    supervise: false,
  });
  await boss.start();
  await boss.createQueue(QUEUE);
  await db().$transaction((tx) => sendJob(tx, 'outbound', production));
  await db().$transaction((tx) => sendJob(tx, 'expiry', production, { startAfter: fromNow(HOUR) }));
  const undone = db().$transaction((tx) =>
    sendJob(tx, 'remap', production).then(() => Promise.reject(new Error('undone'))),
  );
  await expect(undone).rejects.toThrow('undone');
  expect(await boss.fetch(QUEUE, { batchSize: 10 })).toMatchObject([{ data: { name: 'outbound', data: production } }]);
  expect(await boss.getQueueSize(QUEUE)).toBe(1);
});

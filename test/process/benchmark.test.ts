import { expect, it, onTestFinished } from 'vitest';
import { Oarlock } from '@/client/src/index';
import { grow } from '../bench/grow';
import { startOarlock } from '../bench/subject';
import { NO_POSTGRES } from '../support/installed';

// The benchmark takes too long for CI, and this part of it writes to the tables directly, so a migration can break it.
it.skipIf(NO_POSTGRES)('gives the benchmark copies of a customer that the API and a replica both know', async () => {
  const oarlock = await startOarlock(process.env.TEST_POSTGRES_URL);
  onTestFinished(() => oarlock.remove());
  await grow(oarlock, 20);
  const client = new Oarlock({ url: oarlock.url, key: oarlock.key });
  const replica = client.replica();
  await replica.sync();
  const [last, beyond] = [19, 20].map((n) => ({ account: `user-00000${n}`, plan: 'listing' }));
  for (const source of [client, replica])
    expect([(await source.check(last)).entitled, (await source.check(beyond)).entitled]).toEqual([true, false]);
});

import { expect, it } from 'vitest';
import { setFeedRetention, setRetention } from '@/lib/admin/settings/environment-settings';
import { pruneFeed } from '@/lib/billing/feed/prune';
import { countByState } from '@/lib/billing/journal/read';
import { findTestTraffic, removeTestTraffic } from '@/lib/billing/test-traffic/remove';
import { readActivity } from '@/lib/operations/health/activity';
import { readMetrics } from '@/lib/operations/health/metrics';
import { readHealth } from '@/lib/operations/health/problems';
import { readProof } from '@/lib/operations/health/proof';
import { applyRetention } from '@/lib/operations/privacy/retention';
import { DAY, fromNow } from '@/lib/platform/time';
import { playScenario } from '@/lib/simulator/stand-in/scenarios';
import { ADMIN, deliver, dump, flush, seller, sql, withOarlock } from '../support/oarlock';

withOarlock();

it('leaves every count as it was when the journal and the feed lose rows', async () => {
  const { id } = seller.buy();
  seller.buy({ price: seller.legacy });
  await flush(await flush());
  await deliver(seller.event(id, { status: 'paused' }));
  const counts = async () => ({
    tabs: await countByState('production', {}, 1000),
    overview: await readActivity('production', 'month'),
    proof: await readProof(await readHealth('production')),
    metrics: (await readMetrics('production')).text.replace(/^oarlock_resident_memory.*$/m, ''),
  });
  const tables = ['payloads', 'deliveries', 'changes'];
  const [before, rows] = [await counts(), await dump(tables)];
  await setRetention(ADMIN, 1);
  await applyRetention('production', fromNow(2 * DAY));
  await setFeedRetention(ADMIN, 1);
  await pruneFeed('production', fromNow(2 * DAY));
  const left = await dump(tables);
  expect(tables.filter((table) => left[table].length < rows[table].length)).toEqual(tables);
  expect(await counts()).toEqual(before);
});

it('leaves no count of test traffic that is removed after retention has run', async () => {
  const sandbox = { ...ADMIN, environment: 'sandbox' };
  const events = playScenario('purchase', null);
  for (const event of [...events, ...events]) await deliver(event, { environment: 'sandbox' });
  await setRetention(sandbox, 1);
  await applyRetention('sandbox', fromNow(2 * DAY));
  expect(await sql('SELECT FROM traffic')).not.toEqual([]);
  await removeTestTraffic(sandbox, await findTestTraffic('sandbox'));
  expect(await sql('SELECT FROM traffic')).toEqual([]);
});

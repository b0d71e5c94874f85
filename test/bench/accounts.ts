import { readFileSync, writeFileSync } from 'node:fs';
import { Oarlock } from '../../client/src/index.ts';
import { peakMb, spread, table, whole } from './figures';
import { load } from './load';
import { paddleEvents, reads, seller } from './requests';
import { ENDPOINT, startOarlock } from './subject';

const about = (listings) =>
  Array.from({ length: 1000 }, (_, n) => ({ account: `owner-of-${listings}`, resource: `shop-${n}`, plan: 'listing' }));

async function buyListings(oarlock, client, listings) {
  seller.paddle.takeEvents();
  for (let n = 0; n < listings; n += 1)
    seller.buy({ customData: await client.checkoutToken({ account: `owner-of-${listings}`, resource: `shop-${n}` }) });
  const events = seller.paddle.takeEvents().filter(({ event_type }) => event_type === 'subscription.created');
  while (events.length > 0) await Promise.all(events.splice(0, 50).map((event) => oarlock.deliver(event)));
}

async function drain(oarlock, path, body?) {
  const headers = { authorization: `Bearer ${oarlock.key}` };
  const response = await fetch(`${oarlock.url}/api/v1/${path}`, { method: body ? 'POST' : 'GET', headers, body });
  let bytes = 0;
  for await (const chunk of response.body) bytes += chunk.length;
  return { status: response.status, bytes };
}

/** Runs `work` beside a delivery and a read that repeat until it is done. */
async function measure(oarlock, others, work) {
  const { pid } = oarlock.server;
  // Sets the process's peak back to what it holds now.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  const started = performance.now();
  let ms;
  const slowest = others.map(async (request) => {
    let most = 0;
    while (ms === undefined) {
      const { statuses, maxMs = 0 } = await load(oarlock.port, 1, 0.1, request);
      if (Object.keys(statuses).some((status) => status !== '200')) throw new Error(JSON.stringify(statuses));
      most = Math.max(most, maxMs);
    }
    return most;
  });
  const responses = await work().finally(() => (ms = performance.now() - started));
  const [delivery, read] = await Promise.all(slowest);
  return { responses, ms, delivery, read, grownMb: peakMb(pid) - before };
}

export async function accounts(postgresUrl, { rounds }) {
  const oarlock = await startOarlock(postgresUrl);
  const client = new Oarlock({ url: oarlock.url, key: oarlock.key });
  const others = [paddleEvents(ENDPOINT), reads(oarlock.key)];
  for (const listings of [1000, 1500]) await buyListings(oarlock, client, listings);
  const batch = (queries, brief) => async () => [
    await drain(oarlock, 'entitlements/batch', JSON.stringify({ queries, brief })),
  ];
  const singles = (queries, brief) => () =>
    Promise.all(queries.map((query) => drain(oarlock, `entitlements?${new URLSearchParams({ ...query, brief })}`)));
  const rows = [['Asked', 'Status', 'MB sent', 'ms', 'Memory added, MB', 'Slowest delivery, ms', 'Slowest read, ms']];
  for (const [name, work] of Object.entries({
    '1,000 brief, 1,000 listings': batch(about(1000), true),
    '1,000 brief, 1,500 listings': batch(about(1500), true),
    '1,000 full, 1,000 listings': batch(about(1000), false),
    '1,000 full, 1,500 listings': batch(about(1500), false),
    '500 full, 1,000 listings': batch(about(1000).slice(500), false),
    '200 single at once, no listings': singles(about(0).slice(800), false),
    '200 single brief at once, 1,500 listings': singles(about(1500).slice(800), true),
    '200 single full at once, 1,500 listings': singles(about(1500).slice(800), false),
  })) {
    const runs = [];
    for (let round = 0; round < rounds; round += 1) runs.push(await measure(oarlock, others, work));
    rows.push([
      name,
      [...new Set(runs.flatMap(({ responses }) => responses.map(({ status }) => status)))].join(', '),
      (runs[0].responses.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6).toFixed(1),
      ...['ms', 'grownMb', 'delivery', 'read'].map((figure) => spread(runs.map((run) => run[figure]))),
    ]);
  }
  table('Questions about one big account', rows);

  const replica = client.replica();
  await replica.sync();
  const checks = (listings, brief) =>
    Array.from({ length: rounds }, () => {
      const [questions, started] = [about(listings), performance.now()];
      if (!questions.every((question) => replica.check(question, { brief }).entitled))
        throw new Error('A paid listing was refused.');
      return performance.now() - started;
    });
  table('A replica’s 1,000 checks on one big account', [
    ['Listings', 'Brief, ms', 'Full, ms'],
    ...[1000, 1500].map((listings) => [
      whole(listings),
      ...[true, false].map((brief) => spread(checks(listings, brief), (ms) => ms.toFixed(1))),
    ]),
  ]);
  await oarlock.remove();
}

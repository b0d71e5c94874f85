import { setTimeout as sleep } from 'node:timers/promises';
import { PASSWORD } from '../support/instance';
import { query } from '../support/postgres';
import { inTurn, median, peakMb, ratio, table, whole } from './figures';
import { grow } from './grow';
import { cleanLoad } from './load';
import { replica } from './replica';
import { anyOf, get, numbered, paddleEvents, reads } from './requests';
import { ENDPOINT, startOarlock } from './subject';

const padded = (number) => String(number).padStart(7, '0');
const PAGES = {
  'Search: email': (n) => `/search?q=buyer${padded(n)}@example.com`,
  'Search: part of a name': (n) => `/search?q=${padded(n).slice(1)}`,
  'Search: account': (n) => `/search?q=user-${padded(n)}`,
  'Search: invoice': (n) => `/search?q=3-${padded(n)}`,
  'Search: id': (n) => `/search?q=${numbered('sub', n)}`,
  Overview: () => '',
  'Needs attention': () => '/attention',
  Journal: () => '/events',
  'Journal, by type, deep': (n) => `/events?type=customer.created&after=evt_01${padded(n)}0benchbenchbenchb`,
  'Journal, by id': (n) => `/events?id=${numbered('ctm', n)}`,
  Event: (n) => `/events/evt_01${padded(n)}1benchbenchbenchb`,
  Subscriptions: () => '/subscriptions',
  'Subscriptions, searched': (n) => `/subscriptions?q=buyer${padded(n)}`,
  Subscription: (n) => `/subscriptions/${numbered('sub', n)}`,
  Customers: () => '/customers',
  Customer: (n) => `/customers/${numbered('ctm', n)}`,
  Account: (n) => `/account?id=user-${padded(n)}`,
  Plans: () => '/plans',
  Reconciliation: () => '/reconciliation',
  'Audit log': () => '/audit',
  Settings: () => '/settings',
  Purchases: () => '/purchases',
  'Purchases, searched': (n) => `/purchases?q=buyer${padded(n)}`,
  'Purchases, by plan': () => '/purchases?plan=listing&state=entitled',
  'Upload links': () => '/subscriptions/links',
  'Move in': () => '/subscriptions/move-in',
  'Compare accounts': () => '/subscriptions/move-in/compare',
  Webhooks: () => '/settings/webhooks',
};
const ROUTES = {
  '/billing': (n) => `/billing?account=user-${padded(n)}`,
  '/holdings, by plan': (n) => `/holdings?plan=listing&after=${numbered('sub', n >> 1)}`,
  '/holdings, by resource': (n) => `/holdings?resource=shop-${padded(n)}`,
  '/status': () => '/status',
};
const SECONDS_A_PAGE = 0.25;

/** The work that a server does as it starts would slow whichever pages are timed first. */
async function untilAtRest({ databaseUrl }) {
  const working = `SELECT FROM pgboss.job WHERE state <= 'active' AND start_after < now()`;
  do await sleep(5000);
  while ((await query(databaseUrl, working)).length > 0);
}

export async function scale(postgresUrl, options) {
  const { rounds, seconds, subscriptions } = options;
  const sizes = [];
  for (const count of [subscriptions / 10, subscriptions]) {
    const oarlock = await startOarlock(postgresUrl);
    await grow(oarlock, count);
    await oarlock.must('user add admin@example.com --role admin', PASSWORD);
    sizes.push({ oarlock, count, cookie: await oarlock.signIn('admin@example.com') });
  }
  for (const { oarlock } of sizes) await untilAtRest(oarlock);
  const rows = [['Median time, ms', ...sizes.map(({ count }) => `${whole(10 * count)} events`), 'Ratio']];
  async function compare(name, measureOf, times = rounds) {
    const { small, large } = await inTurn(times, { small: measureOf(sizes[0]), large: measureOf(sizes[1]) });
    rows.push([name, median(small).toFixed(1), median(large).toFixed(1), ratio(large, small)]);
  }
  const timed = (request) => (size) => async () =>
    (await cleanLoad(size.oarlock.port, 1, SECONDS_A_PAGE, () => request(size, anyOf(size.count)))).medianMs;
  const page = (path) => timed(({ cookie }, n) => get(path(n), `cookie: ${cookie}`));
  for (const [name, path] of Object.entries(PAGES))
    await compare(
      name,
      page((n) => `/production${path(n)}`),
    );
  await compare(
    'Simulator',
    page(() => '/sandbox/simulator'),
  );
  // It counts the keys in all the custom data, which takes seconds.
  await compare(
    'Move in, “Count them all”, one round',
    page(() => '/production/subscriptions/move-in?count=all'),
    1,
  );
  for (const [name, path] of Object.entries(ROUTES))
    await compare(
      name,
      timed(({ oarlock }, n) => get(`/api/v1${path(n)}`, `authorization: Bearer ${oarlock.key}`)),
    );
  const perThousand = (oarlock, next) => async () => 1e6 / (await cleanLoad(oarlock.port, 64, seconds, next)).perSecond;
  await compare('1,000 reads at 64 connections', ({ oarlock, count }) =>
    perThousand(oarlock, reads(oarlock.key, count)),
  );
  await compare('1,000 deliveries at 64 connections', ({ oarlock, count }) =>
    perThousand(oarlock, paddleEvents(ENDPOINT, count)),
  );
  const [small, large] = sizes.map(({ oarlock }) => peakMb(oarlock.server.pid));
  table('Ten times the data', [...rows, ['Peak memory, MB', whole(small), whole(large), (large / small).toFixed(2)]]);

  await sizes[0].oarlock.remove();
  await replica(sizes[1].oarlock, sizes[1].count, options);
  await sizes[1].oarlock.remove();
}

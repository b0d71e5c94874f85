import { PASSWORD } from '../support/instance';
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
  'Money and access': () => '/attention/review',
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
};

export async function scale(postgresUrl, options) {
  const { rounds, seconds } = options;
  const sizes = [];
  for (const count of [10_000, 100_000]) {
    const oarlock = await startOarlock(postgresUrl);
    await grow(oarlock, count);
    await oarlock.must('user add admin@example.com --role admin', PASSWORD);
    sizes.push({ oarlock, count, cookie: await oarlock.signIn('admin@example.com') });
  }
  const rows = [['Median time, ms', '100,000 events', '1,000,000 events', 'Ratio']];
  async function compare(name, measureOf) {
    const { small, large } = await inTurn(rounds, { small: measureOf(sizes[0]), large: measureOf(sizes[1]) });
    rows.push([name, median(small).toFixed(1), median(large).toFixed(1), ratio(large, small)]);
  }
  for (const [name, path] of Object.entries(PAGES)) {
    await compare(
      name,
      ({ oarlock, count, cookie }) =>
        async () =>
          (await cleanLoad(oarlock.port, 1, 0.5, () => get(`/production${path(anyOf(count))}`, `cookie: ${cookie}`)))
            .medianMs,
    );
  }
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

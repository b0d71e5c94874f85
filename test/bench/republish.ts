import { setTimeout as sleep } from 'node:timers/promises';
import { addEndpoint } from '../../lib/operations/outbound/endpoints';
import { setVariables } from '../../lib/platform/config';
import { startReceiver } from '../support/receiver';
import { table, whole } from './figures';
import { grow } from './grow';
import { anyOf, numbered, seller } from './requests';
import { startOarlock, whileStopped } from './subject';

const SETTINGS = { OARLOCK_SECRET: 'the secret of the benchmark, made up for it', OARLOCK_ALLOW_PRIVATE_TARGETS: '1' };
const SENDERS = 8;
const PAUSE_MS = 100;
const WEBHOOK_WAIT_MS = 60_000;

/** An endpoint that notes when it first hears of each subscription's period. Every timed delivery sets a new one. */
async function startEndpoint() {
  const heardAt = new Map();
  const receiver = await startReceiver((response) => {
    for (const { body } of receiver.requests.splice(0)) {
      const endsAt = Date.parse(JSON.parse(body).data.subscription?.current_period?.ends_at);
      if (!heardAt.has(endsAt)) heardAt.set(endsAt, performance.now());
    }
    response.end();
  });
  return Object.assign(receiver, { heardAt });
}

/** Keeps deliveries and reads arriving for as long as `work` takes, and returns a row of the table. */
async function during({ oarlock, endpoint, subscriptions, renewing }, work) {
  const sentAt = new Map();
  async function deliver(sender) {
    const endsAt = seller.tick();
    const period = { starts_at: new Date(endsAt - 1000), ends_at: new Date(endsAt) };
    const started = performance.now();
    const { status } = await oarlock.deliver(seller.event(renewing[sender], { current_billing_period: period }));
    if (status === 200) sentAt.set(endsAt, started);
    return status === 200;
  }
  const read = async () =>
    (await oarlock.api(`/entitlements?customer_id=${numbered('ctm', anyOf(subscriptions))}`)).entitled;

  let seconds;
  async function keepSending(send) {
    const seen = { count: 0, refused: 0, slowest: 0 };
    await Promise.all(
      renewing.map(async (_, sender) => {
        while (seconds === undefined) {
          const started = performance.now();
          if (!(await send(sender).catch(() => false))) seen.refused += 1;
          seen.count += 1;
          seen.slowest = Math.max(seen.slowest, performance.now() - started);
          await sleep(PAUSE_MS);
        }
      }),
    );
    return [`${whole(seen.refused)} of ${whole(seen.count)}`, whole(seen.slowest)];
  }
  const started = performance.now();
  const [deliveries, reads, answer] = await Promise.all([
    keepSending(deliver),
    keepSending(read),
    work().finally(() => (seconds = (performance.now() - started) / 1000)),
  ]);
  if (answer?.error) throw new Error(`The work was refused: ${answer.error.message}`);

  const missing = () => [...sentAt.keys()].filter((key) => !endpoint.heardAt.has(key)).length;
  for (const until = performance.now() + WEBHOOK_WAIT_MS; missing() > 0 && performance.now() < until;) await sleep(100);
  const webhooks =
    missing() > 0
      ? `${whole(missing())} still missing ${WEBHOOK_WAIT_MS / 1000} s later`
      : whole(Math.max(...[...sentAt].map(([key, at]) => endpoint.heardAt.get(key) - at)));
  return [seconds.toFixed(1), ...deliveries, ...reads, webhooks];
}

async function prepare(postgresUrl, { subscriptions, events, auditRows }) {
  const oarlock = await startOarlock(postgresUrl, { settings: SETTINGS });
  await grow(oarlock, subscriptions, { journal: false });
  const renewing = Array.from({ length: SENDERS }, () => seller.buy().id);
  const erased = seller.buy({ email: 'erased@example.com' });
  await oarlock.flush(seller.paddle);
  await oarlock.flush({ takeEvents: () => Array.from({ length: events }, () => seller.event(erased.id)) });
  const endpoint = await startEndpoint();
  await whileStopped(oarlock, async (sql) => {
    await sql(`INSERT INTO audit_entries (environment, actor, action, subject, detail)
      SELECT 'production', 'admin@example.com', 'event.dismissed', 'evt_' || n,
        CASE WHEN n % 1000 = 0 THEN 'Asked erased@example.com' ELSE 'Asked Paddle about it' END FROM generate_series(1, ${auditRows}) n`);
    await addEndpoint({ environment: 'production', actor: 'admin@example.com' }, endpoint.url, [
      'subscription.changed',
    ]);
  });
  return { oarlock, endpoint, subscriptions, renewing, erased };
}

export async function republish(postgresUrl, { subscriptions }) {
  setVariables(SETTINGS);
  const size = { subscriptions, events: Math.ceil(subscriptions / 50), auditRows: 4 * subscriptions };
  const plans = seller.catalogue.plans.map((plan) => ({ ...plan, features: [...plan.features, 'added'] }));
  const rows = [
    [
      'Work',
      'Seconds',
      'Deliveries refused',
      'Slowest delivery, ms',
      'Reads refused',
      'Slowest read, ms',
      'Slowest event’s webhook, ms',
    ],
  ];
  for (const [database, url] of [['PostgreSQL', postgresUrl], ['embedded']]) {
    const subject = await prepare(url, size);
    const { oarlock, endpoint, erased } = subject;
    // The first round warms up the server, which has just started.
    await during(subject, () => sleep(3000));
    rows.push([`None, ${database}`, ...(await during(subject, () => sleep(3000)))]);
    // The erasure goes first, so that the republish's webhooks are not still being sent during it.
    const erase = () => oarlock.api(`/customers/${erased.customer}/personal-data`, 'DELETE');
    rows.push([`Erasure, ${database}`, ...(await during(subject, erase))]);
    const addFeature = () => oarlock.api('/catalogue', 'PUT', { plans });
    rows.push([`A feature for everyone, ${database}`, ...(await during(subject, addFeature))]);
    const last = await oarlock.api(`/entitlements?customer_id=${numbered('ctm', subscriptions - 1)}&feature=added`);
    if (!last.entitled) throw new Error('The last subscription did not gain the feature.');
    await oarlock.remove();
    endpoint.stop();
  }
  table(
    `${whole(subscriptions)} subscriptions, ${whole(size.events)} events to erase and ${whole(size.auditRows)} audit rows: one run, with ${SENDERS} senders and ${SENDERS} readers that pause ${PAUSE_MS} ms`,
    rows,
  );
}

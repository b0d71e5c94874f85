import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startFaultyProxy } from '../support/faulty-proxy';
import { api, bought, databaseUrl, deliver, journalled, ON_PGLITE, seller, sql, withOarlock } from '../support/oarlock';
import { query, startPostgres } from '../support/postgres';
import { handle } from '../support/routes';

// That these answers come inside Paddle's five seconds is measured by the drill. Here a hang would never end.
describe.skipIf(ON_PGLITE)('on a pool of two', () => {
  let postgres, proxy;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(async () => {
    proxy.stop();
    await postgres.stop();
  });
  withOarlock({
    server: () => postgres.url,
    target: async (url) => ({ url: (proxy = await startFaultyProxy(url)).url, poolSize: 2 }),
  });

  const anEvent = () => seller.event(seller.buy().id);
  const recovers = (event) => expect.poll(async () => (await deliver(event)).status, { timeout: 60_000 }).toBe(200);

  it('takes 50 deliveries at once', async () => {
    const answers = await Promise.all(Array.from({ length: 50 }, () => deliver(anEvent())));
    expect(new Set(answers.map(({ outcome }) => outcome))).toEqual(new Set(['applied']));
  });

  it.each([
    ['stopped', () => postgres.crash(), () => postgres.start()],
    ['frozen', () => proxy.freeze(), () => proxy.thaw()],
  ])('answers 503, never "no", while the database is %s, and recovers by itself', async (_name, fail, mend) => {
    const { id } = await bought();
    const event = anEvent();
    await fail();
    const answers = await Promise.all([
      deliver(event),
      api(`/entitlements?subscription_id=${id}`),
      handle('/api/health'),
      handle('/api/ping'),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 200]);
    await mend();
    await recovers(event);
    await expect
      .poll(() => sql('SELECT state FROM events WHERE event_id = $1', [event.event_id]))
      .toEqual([{ state: 'applied' }]);
    await expect
      .poll(async () => (await Promise.all([handle('/api/health'), handle('/api/health')])).map(({ status }) => status))
      .toEqual([200, 200]);
  });

  it('turns away only the subscription whose row is locked elsewhere', async () => {
    const { id } = await bought();
    const other = new pg.Client(databaseUrl);
    await other.connect();
    await other.query('BEGIN; SELECT FROM subscriptions FOR UPDATE');
    const blocked = seller.event(id, { status: 'paused' });
    expect((await Promise.all([deliver(blocked), deliver(anEvent())])).map(({ status }) => status)).toEqual([503, 200]);
    await other.end();
    await recovers(blocked);
  });

  it('is not ok while the database is read-only, even before a delivery is refused', async () => {
    const name = databaseUrl.split('/').at(-1);
    const setReadOnly = (value) =>
      query(postgres.url, `ALTER DATABASE ${name} SET default_transaction_read_only = ${value}`).then(() =>
        query(postgres.url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`),
      );
    const status = () => expect.poll(async () => (await api('/status')).body, { timeout: 60_000 });
    const event = anEvent();
    await setReadOnly('on');
    await status().toMatchObject({ ok: false, problems: [{ code: 'database_read_only' }] });
    expect((await deliver(event)).status).toBe(503);
    await setReadOnly('off');
    await status().toMatchObject({ ok: false, problems: [{ code: 'deliveries_turned_away' }] });
    await recovers(event);
    await status().toMatchObject({ ok: true, problems: [] });
  });
});

describe('a bug whose words sound like an outage', () => {
  withOarlock();

  it.each([
    new TypeError("Cannot read properties of undefined (reading 'closed')"),
    Object.assign(new TypeError('The "timeout" argument must be a number'), { code: 'ERR_INVALID_ARG_TYPE' }),
  ])('fails the event, which then needs attention: %s', async (bug) => {
    const event = seller.event(seller.buy().id);
    const real = pg.Client.prototype.query;
    const spy = vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (...given) {
      return /INSERT INTO "?subscriptions/.test(given[0].text) ? Promise.reject(bug) : real.apply(this, given);
    });
    onTestFinished(() => spy.mockRestore());
    expect(await deliver(event)).toMatchObject({ status: 500, outcome: 'failed' });
    expect(await journalled(event)).toMatchObject({ state: 'failed' });
    expect((await api('/status')).body.needs_attention).toBe(1);
  });
});

import { expect, it, vi } from 'vitest';
import { Oarlock } from '@/client/src/index.ts';
import { forgetShared } from '@/lib/platform/shared';
import { DAY } from '@/lib/platform/time';
import { Oarlock as ReleasedOarlock } from '../fixtures/0.1.0/client.js';
import { setDatabaseClock } from '../support/clock';
import { api, ask, bought, deliver, keys, seller, sql, withOarlock } from '../support/oarlock';
import { handle } from '../support/routes';
import { snapshot } from '../support/snapshot';

withOarlock();

const restart = () => forgetShared('highest versions');
const versions = async () =>
  (await sql('SELECT version::float8 FROM changes ORDER BY 1')).map(({ version }) => version);

it.each([
  ['today’s client', Oarlock, restart],
  ['the released client', ReleasedOarlock, restart],
  ['a failover to a machine whose clock is behind', Oarlock, () => setDatabaseClock(-60_000)],
])('sends a replica back to the start and uses no version twice, for %s', async (_name, Client, meanwhile) => {
  const [first, second] = [await bought(), await bought()];
  const onReset = vi.fn();
  const replica = new Client({ url: 'http://oarlock.test', key: keys.site, fetch: handle }).replica({ onReset });
  const putBack = await snapshot();
  await deliver(seller.event(second.id, { status: 'paused' }));
  const lost = await bought();
  await replica.sync();
  const highest = (await versions()).at(-1);

  await putBack();
  await meanwhile();
  await deliver(seller.event(first.id, { status: 'canceled' }));
  const newcomer = await bought();
  await replica.sync();

  expect(onReset).toHaveBeenCalledOnce();
  const questions = [first, second, lost, newcomer].map(({ customer }) => ({ customer_id: customer }));
  expect(questions.map((question) => replica.check(question).entitled)).toEqual([false, true, false, true]);
  for (const question of questions) {
    const { purchases, limits, ...released } = await ask(question);
    expect(replica.check(question)).toEqual(Client === Oarlock ? { ...released, purchases, limits } : released);
  }
  const [cancellation, purchase] = (await versions()).slice(2);
  expect(cancellation).toBeGreaterThan(highest);
  expect(Number.isSafeInteger(purchase)).toBe(true);
});

it('refuses a lost cursor before and after the feed moves on, and keeps one that was not lost', async () => {
  const { id } = await bought();
  const kept = (await api('/changes')).body.cursor;
  const putBack = await snapshot();
  await deliver(seller.event(id, { status: 'paused' }));
  const lost = (await api('/changes')).body.cursor;
  await putBack();
  const statuses = async () => [
    (await api(`/changes?after=${kept}`)).status,
    (await api(`/changes?after=${lost}`)).status,
  ];
  expect(await statuses()).toEqual([200, 410]);
  await bought();
  expect(await statuses()).toEqual([200, 410]);
});

it('refuses a lost cursor when the clock is behind the feed and no process remembers', async () => {
  await setDatabaseClock(30 * DAY);
  const { id } = await bought();
  await setDatabaseClock(0);
  const putBack = await snapshot();
  const lost = [];
  for (const status of ['paused', 'active', 'paused']) {
    await deliver(seller.event(id, { status }));
    lost.push((await api('/changes')).body.cursor);
  }
  await putBack();
  restart();
  for (let count = 0; count < 4; count += 1) await bought();
  // Any one cursor may match by chance, about once in five hundred times. With a plain counter all of them would.
  expect(await Promise.all(lost.map(async (cursor) => (await api(`/changes?after=${cursor}`)).status))).toContain(410);
});

it('refuses a first sync that left a holding out because of a change that is now lost', async () => {
  const held = [await bought(), await bought(), await bought(), await bought()];
  const putBack = await snapshot();
  const begun = (await api('/changes?limit=1')).body;
  await deliver(seller.event(held[1].id, { status: 'paused' }));
  const next = (await api(`/changes?limit=1&after=${begun.cursor}`)).body;
  expect(next.changes[0].subscription.id).toBe(held[2].id);
  await putBack();
  expect((await api(`/changes?after=${next.cursor}`)).status).toBe(410);
});

it('wakes a long poll when the database is put back', async () => {
  const putBack = await snapshot();
  await bought();
  const poll = api(`/changes?after=${(await api('/changes')).body.cursor}&wait=60`);
  await api('/changes?wait=1');
  await putBack();
  expect((await poll).status).toBe(410);
});

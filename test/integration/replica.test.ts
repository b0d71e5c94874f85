import fc from 'fast-check';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { Oarlock } from '@/client/src/index';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { createGrant } from '@/lib/billing/grants/grants';
import { setLink } from '@/lib/billing/links/links';
import { assign } from '@/lib/billing/catalogue/edits';
import { listSiteKeys, revokeSiteKey } from '@/lib/admin/settings/site-keys';
import { DAY, fromNow, HOUR } from '@/lib/platform/time';
import { setClocks, setInstanceClock } from '../support/clock';
import { ADMIN, bought, deliver, flush, keys, paddle, seller, sql, withOarlock } from '../support/oarlock';
import { handle } from '../support/routes';

withOarlock();
afterEach(() => vi.useRealTimers());

/** `network.instead` may answer a request in Oarlock's place. */
function connect(key = keys.manage) {
  const network = { up: true, instead: undefined };
  async function fetch(url, init) {
    if (!network.up) throw new TypeError('fetch failed');
    return (await network.instead?.(url, init)) ?? handle(url, init);
  }
  return { network, client: new Oarlock({ url: 'http://oarlock.test/', key, fetch }) };
}

const realTicks = performance.now.bind(performance);
let passed = 0;

/** This lasts until the file ends, because the server in this process relies on `performance.now()` not going back. */
function letTimePass(ms) {
  passed += ms;
  vi.spyOn(performance, 'now').mockImplementation(() => realTicks() + passed);
}

function loaded(state, options?, client = connect().client) {
  const replica = client.replica(options);
  replica.load(state);
  return replica;
}

/** Whether the account "a" is entitled, or the code of the error. */
function outcome(replica) {
  try {
    return replica.check({ account: 'a' }).entitled;
  } catch (error) {
    return error.code;
  }
}

const grant = () => createGrant(ADMIN, { account: 'a', plan: 'listing', note: 'Test', ends_at: fromNow(99 * DAY) });
const revokeKey = async () =>
  revokeSiteKey(ADMIN, (await listSiteKeys('production')).find(({ name }) => name === 'Site').id);

it('has a replica that answers every question as the server does, after any history', async () => {
  let ahead = 0;
  const { client } = connect();
  const subscriptions = [await bought(), await bought({ price: seller.slot }), await bought({ price: seller.legacy })];
  const one = fc.constantFrom;
  const [id, customer, account, resource, plan] = [
    one(...subscriptions.map((each) => each.id)),
    one(...subscriptions.map((each) => each.customer)),
    one('a', 'b'),
    one('x', 'y'),
    one('listing', 'slot'),
  ];
  const step = fc.oneof(
    fc.tuple(id, one('active', 'trialing', 'past_due', 'paused', 'canceled'), customer).map(
      ([id, status, customer_id]) =>
        () =>
          deliver(seller.event(id, { status, customer_id })),
    ),
    fc.tuple(id, fc.option(fc.record({ account, resource: fc.option(resource) }))).map(
      ([id, link]) =>
        () =>
          setLink(ADMIN, id, link),
    ),
    fc.tuple(one(seller.listing.id, seller.legacy.id), fc.option(plan)).map(
      ([price, key]) =>
        () =>
          changeRules(ADMIN, { catalogue: assign('price', price, key) }),
    ),
    one(null, 1, 30).map((past_due_days) => () => changeRules(ADMIN, { policy: { past_due_days } })),
    fc.tuple(fc.oneof(fc.record({ account }), fc.record({ customer_id: customer })), plan).map(
      ([who, plan]) =>
        () =>
          createGrant(ADMIN, { ...who, plan, note: 'Test', ends_at: fromNow(HOUR) }),
    ),
    fc.constant(() => setClocks((ahead += DAY))),
  );
  const question = fc
    .tuple(
      fc.oneof(fc.record({ account }), fc.record({ customer_id: customer }), fc.record({ subscription_id: id })),
      fc.record({ plan, resource, feature: one('directory', 'featured') }, { requiredKeys: [] }),
    )
    .map(([subject, narrowing]) => ({ ...subject, ...narrowing }));

  const following = client.replica();
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { maxLength: 4 }),
      fc.array(question, { minLength: 20, maxLength: 20 }),
      async (steps, questions) => {
        for (const take of steps) await take();
        const fresh = client.replica();
        await Promise.all([following.sync(), following.sync(), fresh.sync()]);
        const answers = await client.checkMany(questions);
        for (const replica of [following, fresh, loaded(following.save())])
          expect(questions.map((each) => replica.check(each))).toEqual(answers);
      },
    ),
    { seed: 4, numRuns: 60 },
  );
});

it('answers through an outage until its maximum age, and catches up afterwards', async () => {
  const { client, network } = connect();
  const { id } = await bought();
  const changes = [];
  const replica = client.replica({ maxAgeMs: HOUR, onChange: (change) => changes.push(change) });
  await replica.sync();
  network.up = false;
  await replica.start();
  onTestFinished(() => replica.stop());
  await deliver(seller.event(id, { status: 'canceled' }));
  expect(replica.check({ subscription_id: id }).entitled).toBe(true);

  letTimePass(2 * HOUR);
  expect(replica.ageMs).toBeGreaterThan(HOUR);
  expect(() => replica.check({ subscription_id: id })).toThrow('last heard from Oarlock');
  network.up = true;
  await expect.poll(() => changes).toMatchObject([{ subscription: { id, entitled: false } }]);
  expect(replica.check({ subscription_id: id }).entitled).toBe(false);
});

it('starts again when told to, and forgets what the restored server does not have', async () => {
  const [kept, lost] = [await bought(), await bought()];
  const onReset = vi.fn();
  const replica = connect().client.replica({ onReset });
  await replica.sync();
  await sql(`DELETE FROM subscriptions WHERE id = '${lost.id}'; UPDATE environments SET feed_epoch = '00000000'`);
  await replica.sync();
  expect([kept, lost].map(({ id }) => replica.check({ subscription_id: id }).entitled)).toEqual([true, false]);
  expect(onReset).toHaveBeenCalledOnce();
  expect(() => replica.load(replica.save().slice(0, -5))).toThrow('cut short');
});

it('claims no age between a reset and the end of the next sync', async () => {
  await grant();
  const { client, network } = connect();
  const [bounded, unbounded] = [client.replica({ maxAgeMs: HOUR }), client.replica()];
  await Promise.all([bounded.sync(), unbounded.sync()]);
  await sql(`UPDATE environments SET feed_epoch = '00000000'`);
  network.instead = (url) => (url.includes('after=') ? undefined : new Response('', { status: 502 }));
  for (const replica of [bounded, unbounded]) await expect(replica.sync()).rejects.toMatchObject({ status: 502 });

  const restarted = loaded(bounded.save(), { maxAgeMs: HOUR });
  const all = [bounded, restarted, unbounded];
  expect(all.map(({ ageMs }) => ageMs)).toEqual([Infinity, Infinity, Infinity]);
  expect(all.map(outcome)).toEqual(['too_old', 'too_old', true]);
  network.instead = undefined;
  for (const replica of all) await replica.sync();
  expect(all.map(outcome)).toEqual([true, true, true]);
});

it('throws once its key is refused, also after a restart, until the key works again', async () => {
  await grant();
  const { client } = connect(keys.site);
  const [following, syncing] = [client.replica(), client.replica()];
  await Promise.all([following.start(), syncing.sync()]);
  onTestFinished(() => following.stop());
  const savedBefore = syncing.save();

  await revokeKey();
  await expect.poll(() => outcome(following)).toBe('unauthorized');
  await expect(syncing.sync()).rejects.toMatchObject({ status: 401 });
  const restarted = loaded(loaded(syncing.save()).save(), {}, client);
  syncing.load(savedBefore);
  expect([syncing, restarted].map(outcome)).toEqual(['unauthorized', 'unauthorized']);

  await sql('UPDATE site_keys SET revoked_at = NULL');
  await Promise.all([syncing.sync(), restarted.sync()]);
  expect([syncing, restarted, loaded(restarted.save())].map(outcome)).toEqual([true, true, true]);
  await expect.poll(() => outcome(following)).toBe(true);
});

it('does not let a slow page from before the refusal clear it', async () => {
  const { client, network } = connect(keys.site);
  const replica = client.replica();
  await replica.sync();
  network.instead = async (url, init) => {
    network.instead = undefined;
    const early = await handle(url, init);
    await revokeKey();
    await replica.sync().catch(() => undefined);
    return early;
  };
  await expect(replica.sync()).rejects.toMatchObject({ status: 401 });
  expect(outcome(replica)).toBe('unauthorized');
});

it.each([401, 403])('takes a proxy’s %i for an outage', async (status) => {
  await grant();
  const { client, network } = connect();
  const replica = client.replica();
  await replica.sync();
  for (const body of ['<h1>Denied</h1>', '{"error":"forbidden"}', '{"error":{"code":"waf_block"}}']) {
    network.instead = () => new Response(body, { status });
    await expect(replica.sync()).rejects.toMatchObject({ status });
    expect(outcome(replica)).toBe(true);
  }
});

it('keeps its age when the site’s clock jumps either way', async () => {
  await grant();
  const replica = connect().client.replica({ maxAgeMs: HOUR });
  await replica.sync();
  setInstanceClock(30 * DAY);
  const savedAhead = replica.save();
  expect([replica, loaded(savedAhead, { maxAgeMs: HOUR })].map(outcome)).toEqual([true, true]);

  setInstanceClock(-30 * DAY);
  expect([replica, loaded(savedAhead, { maxAgeMs: HOUR })].map(outcome)).toEqual([true, 'too_old']);
  letTimePass(2 * HOUR);
  expect([replica, loaded(replica.save(), { maxAgeMs: HOUR })].map(outcome)).toEqual(['too_old', 'too_old']);
});

it('lets no change to an answer, or to what onChange is given, reach another answer', async () => {
  function tamper(value) {
    if (typeof value !== 'object' || value === null) return;
    Object.values(value).forEach(tamper);
    for (const key of [...Object.keys(value), Array.isArray(value) ? value.length : 'added'])
      Reflect.set(value, key, 'tampered');
  }
  const { client } = connect();
  const onChange = vi.fn(tamper);
  const replica = client.replica({ onChange });
  await replica.sync();
  const [one, other] = [await bought(), await bought()];
  await bought({ customer: one.customer, price: seller.legacy });
  paddle.scheduleCancel(seller.tick(), one.id);
  await flush();
  await grant();
  await createGrant(ADMIN, { account: 'b', plan: 'listing', note: 'Test', ends_at: fromNow(HOUR) });
  await replica.sync();
  expect(onChange).toHaveBeenCalled();

  await setClocks(DAY);
  const questions = [
    ...[one, other].map(({ customer }) => ({ customer_id: customer })),
    ...['a', 'b', 'nobody'].map((account) => ({ account })),
  ];
  const answers = await client.checkMany(questions);
  for (const each of [replica, loaded(replica.save())]) {
    for (const question of questions) tamper(each.check(question));
    expect(questions.map((question) => each.check(question))).toEqual(answers);
  }
});

it('skips a kind of holding that it does not know', async () => {
  await grant();
  const { client, network } = connect();
  network.instead = async (url, init) => {
    const page = await (await handle(url, init)).json();
    return Response.json({ ...page, changes: [{ version: 0, voucher: { kind: 'voucher' } }, ...page.changes] });
  };
  const replica = client.replica();
  await replica.sync();
  expect(outcome(replica)).toBe(true);
});

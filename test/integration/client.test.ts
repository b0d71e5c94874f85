import fc from 'fast-check';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { Oarlock } from '@/client/src/index';
import { changeRules } from '@/lib/billing/rules/change-rules';
import { createGrant } from '@/lib/billing/grants/grants';
import { setLink } from '@/lib/billing/links/links';
import { assign } from '@/lib/billing/catalogue/edits';
import { DAY, fromNow, HOUR } from '@/lib/platform/time';
import { setClocks } from '../support/clock';
import { ADMIN, bought, deliver, flush, keys, seller, sql, withOarlock } from '../support/oarlock';
import { handle } from '../support/routes';

withOarlock();
afterEach(() => vi.useRealTimers());

function connect(key = keys.manage) {
  const network = { up: true };
  const fetch = async (url, init) => (network.up ? handle(url, init) : Promise.reject(new TypeError('fetch failed')));
  return { network, client: new Oarlock({ url: 'http://oarlock.test/', key, fetch }) };
}

it('checks, batches past the server’s limit, makes tokens and pushes the catalogue', async () => {
  const { client } = connect();
  expect((await client.pushCatalogue({ plans: [{ key: 'pro', price_ids: [seller.listing.id] }] })).plans).toMatchObject(
    [{ key: 'pro' }],
  );
  await bought({ customData: await client.checkoutToken({ account: 'a&b=c' }) });
  expect((await client.check({ account: 'a&b=c', plan: 'pro' })).entitled).toBe(true);
  const answers = await client.checkMany([...Array(1200).fill({ account: 'x' }), { account: 'a&b=c' }]);
  expect(answers.findIndex(({ entitled }) => entitled)).toBe(1200);
});

it('throws, and never says no, when it does not know or the question is malformed', async () => {
  const { client, network } = connect();
  await expect(client.check({ account: 'a', plan: undefined })).rejects.toMatchObject({ code: 'invalid_request' });
  await expect(connect('wrong').client.check({ account: 'a' })).rejects.toMatchObject({
    code: 'unauthorized',
    status: 401,
  });
  await expect(connect('wrong').client.replica().start()).rejects.toMatchObject({ code: 'unauthorized' });
  expect(() => client.replica().check({ account: 'a' })).toThrow('has not synced');
  network.up = false;
  await expect(client.waitForAccess({ account: 'a' }, { timeoutMs: 50 })).rejects.toMatchObject({
    code: 'unreachable',
  });
});

it('waits for access on the thank-you page', async () => {
  const { client } = connect();
  const { customer } = seller.buy();
  expect((await client.waitForAccess({ customer_id: customer }, { timeoutMs: 50 })).entitled).toBe(false);
  const waiting = client.waitForAccess({ customer_id: customer });
  await flush();
  expect((await waiting).entitled).toBe(true);
});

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
        const [fresh, loaded] = [client.replica(), client.replica()];
        await Promise.all([following.sync(), following.sync(), fresh.sync()]);
        loaded.load(following.save());
        const answers = await client.checkMany(questions);
        for (const replica of [following, fresh, loaded])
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

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * HOUR, shouldAdvanceTime: true });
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

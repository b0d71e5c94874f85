import { afterEach, expect, it, vi } from 'vitest';
import { Oarlock } from '@/client/src/index';
import { bought, flush, keys, seller, withOarlock } from '../support/oarlock';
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

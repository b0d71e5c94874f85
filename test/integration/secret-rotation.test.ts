import { afterEach, expect, it } from 'vitest';
import { credentials, forgetCredentials } from '@/lib/admin/settings/credentials';
import { addDestination, revokeDestination } from '@/lib/admin/settings/destinations';
import { setWebhookChannel } from '@/lib/admin/settings/installation';
import { paddleAccess, setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { resetSecret } from '@/lib/admin/settings/root-secret';
import { rotateSecret } from '@/lib/admin/settings/rotate-secret';
import { send } from '@/lib/operations/notify/channels';
import { addEndpoint, rotateEndpointSecret } from '@/lib/operations/outbound/endpoints';
import { setVariables } from '@/lib/platform/config';
import { decrypt, forgetKeys } from '@/lib/platform/crypto';
import { forgetShared, shared } from '@/lib/platform/shared';
import { endpoint } from '../support/endpoint';
import { runJobs, withJobs } from '../support/jobs';
import { ADMIN, api, ask, bought, deliver, dump, keys, seller, sql, tokenFor, withOarlock } from '../support/oarlock';
import { PADDLE_KEY } from '../support/seller';

withOarlock();
withJobs();

const FIRST = 'a secret for tests, long enough to pass';
const [SECOND, THIRD] = ['second', 'third'].map((name) => `the ${name} secret, which is long enough too`);

function restartWith(OARLOCK_SECRET) {
  setVariables({ OARLOCK_SECRET });
  forgetKeys();
  forgetCredentials();
  forgetShared('former token keys');
}
afterEach(() => restartWith(FIRST));

/** Whatever this process can decrypt, in any column of any table. */
async function readable() {
  const stored = Object.values(await dump()).join('\n');
  return (stored.match(/[\w-]{38,}/g) ?? []).flatMap((word) => {
    try {
      return decrypt(word);
    } catch {
      return [];
    }
  });
}

it('keeps every destination, key, endpoint and channel, and leaves nothing to the old secret', async () => {
  const [site, chat] = [await endpoint(), await endpoint(undefined, { environment: 'sandbox' })];
  await rotateEndpointSecret(ADMIN, site.id);
  await setWebhookChannel('test', chat.url);
  await setPaddleKey(ADMIN, PADDLE_KEY);
  await addDestination(ADMIN, 'Leaked', 'pdl_ntfset_leaked');
  await revokeDestination(ADMIN, 'Leaked');
  const before = await readable();
  expect(before).toHaveLength(8);

  expect(await rotateSecret('test', SECOND)).toBe(true);
  expect(await readable()).toEqual([]);
  restartWith(SECOND);
  expect(await readable()).toEqual(expect.arrayContaining(before));

  const { id } = await bought();
  await runJobs();
  expect((await ask({ subscription_id: id })).entitled).toBe(true);
  expect(site.verified()).not.toEqual([]);
  expect((await paddleAccess('production')).key).toBe(PADDLE_KEY);
  expect((await credentials()).revoked).toMatchObject([{ secret: 'pdl_ntfset_leaked' }]);
  await send('webhook', { subject: 'Test', text: 'Still here' });
  expect(chat.requests).toHaveLength(1);
});

it('links by the tokens of every earlier secret, each in its own environment only', async () => {
  const tokens = { first: await tokenFor('first'), sandbox: await tokenFor('sandbox', null, { key: keys.sandbox }) };
  await rotateSecret('test', SECOND);
  restartWith(SECOND);
  tokens.second = await tokenFor('second');
  await rotateSecret('test', THIRD);
  restartWith(THIRD);
  expect(await tokenFor('first')).not.toEqual(tokens.first);

  for (const [account, custom_data] of Object.entries(tokens)) {
    await deliver(seller.event((await bought()).id, { custom_data }));
    expect((await ask({ account })).entitled, account).toBe(account !== 'sandbox');
  }
});

it('lets an instance with the old secret store nothing, even before it has noticed', async () => {
  const site = await endpoint();
  const stale = await credentials(true);
  await rotateSecret('test', SECOND);
  const before = await dump();
  for (const save of [
    () => setPaddleKey(ADMIN, PADDLE_KEY),
    () => setWebhookChannel('test', site.url),
    () => addEndpoint(ADMIN, `${site.url}/other`),
    () => rotateEndpointSecret(ADMIN, site.id),
    () => addDestination(ADMIN, 'New', 'pdl_ntfset_new'),
  ]) {
    Object.assign(
      shared('credentials', () => ({})),
      { startsAt: performance.now() + 60_000, loading: Promise.resolve(stale) },
    );
    await expect(save()).rejects.toThrow('OARLOCK_SECRET is not the secret');
  }
  forgetShared('credentials');
  await expect(resetSecret('test')).rejects.toThrow('has replaced this OARLOCK_SECRET');
  expect(await dump()).toEqual(before);

  expect((await deliver(seller.event(seller.buy().id))).status).toBe(503);
  expect((await api('/checkout-tokens', { method: 'POST', body: { account: 'ada' } })).status).toBe(503);
  expect((await api('/status')).body).toMatchObject({
    ok: false,
    problems: [{ code: 'deliveries_turned_away' }, { code: 'wrong_oarlock_secret' }],
  });
});

it('changes nothing when run again, under the wrong secret, or towards a weak or former one', async () => {
  await rotateSecret('test', SECOND);
  const before = await dump();
  expect(await rotateSecret('test', SECOND)).toBe(false);
  await expect(rotateSecret('test', THIRD)).rejects.toThrow('is not the secret');
  restartWith(SECOND);
  expect(await rotateSecret('test', SECOND)).toBe(false);
  for (const [secret, words] of [
    [FIRST, 'An earlier rotation'],
    ['short', 'at least 32'],
    [`${THIRD} `, 'one line'],
    [`${THIRD}\n${THIRD}`, 'one line'],
    ['x'.repeat(1001), 'at most'],
  ])
    await expect(rotateSecret('test', secret)).rejects.toThrow(words);
  expect(await dump()).toEqual(before);
});

it('can still be reset once the newest secret is lost', async () => {
  await rotateSecret('test', SECOND);
  restartWith(THIRD);
  await resetSecret('test');
  expect((await credentials()).secretMatches).toBe(true);
  expect(await sql('SELECT former_token_keys FROM installation')).toEqual([{ former_token_keys: null }]);
});

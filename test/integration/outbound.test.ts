import { Webhook } from 'standardwebhooks';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { setVariables } from '@/lib/platform/config';
import { postJson } from '@/lib/platform/post-json';
import { setWebhookChannel } from '@/lib/admin/settings/installation';
import { dispatch, dispatched } from '@/lib/operations/outbound/dispatch';
import { addEndpoint, listEndpoints } from '@/lib/operations/outbound/endpoints';
import { listMessages, resendMessage, sendTest } from '@/lib/operations/outbound/messages';
import { ADMIN, api, bought, deliver, seller, sql, withOarlock } from '../support/oarlock';
import { startReceiver } from '../support/receiver';

withOarlock();
beforeEach(() => setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '1' }));

async function endpoint(answer?) {
  const receiver = await startReceiver(answer);
  onTestFinished(receiver.stop);
  const secret = await addEndpoint(ADMIN, receiver.url);
  const { id } = (await listEndpoints('production')).at(-1);
  return Object.assign(receiver, {
    id,
    verified: () => receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers)),
    messages: async () => (await listMessages('production', id, undefined, 50)).rows,
  });
}
const sendAll = () => Promise.all([dispatch(), dispatch()]).then(dispatched);
const refuse = (response) => response.writeHead(500).end();

it('sends each change once, signed, with a rising version', async () => {
  const site = await endpoint();
  const { id } = await bought();
  await deliver(seller.event(id, { status: 'canceled' }));
  await sendAll();
  await sendAll();
  expect(site.verified().sort((a, b) => a.data.version - b.data.version)).toMatchObject([
    {
      type: 'subscription.changed',
      data: { environment: 'production', cause: 'event', subscription: { id, entitled: true } },
    },
    { data: { subscription: { id, entitled: false } } },
  ]);
});

it('retries under one id for over three days, raises attention, and clears it after a resend', async () => {
  const site = await endpoint(refuse);
  await bought();
  let waited = 0;
  for (await sendAll(); (await site.messages())[0].state === 'pending'; await sendAll()) {
    waited += (await site.messages())[0].next_attempt_at - Date.now();
    await sql(
      `UPDATE messages SET next_attempt_at = now() - interval '1 second'; UPDATE endpoints SET failing_since = now() - interval '1 hour'`,
    );
  }
  expect(waited).toBeGreaterThan(3 * 86_400_000);
  expect(new Set(site.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
  expect((await api('/status')).body).toMatchObject({ ok: false, needs_attention: 1 });

  site.answer = (response) => response.end();
  await resendMessage(ADMIN, (await site.messages())[0].id);
  expect((await site.messages())[0].state).toBe('delivered');
  expect((await api('/status')).body.ok).toBe(true);
});

it('keeps sending to the others while one endpoint hangs', async () => {
  const held = [];
  const [hanging, well] = [await endpoint((response) => held.push(response)), await endpoint()];
  for (const count of [1, 2]) {
    await bought();
    await expect.poll(() => dispatch().then(() => well.requests.length)).toBe(count);
  }
  expect((await hanging.messages()).flatMap(({ attempts }) => attempts)).toEqual([]);
  hanging.answer = refuse;
  held.forEach(refuse);
  await dispatched();
});

it('does not follow a redirect', async () => {
  const site = await endpoint((response) => response.writeHead(307, { location: '/elsewhere' }).end());
  await expect(sendTest(ADMIN, site.id)).rejects.toThrow('a redirect, which is not followed');
  expect(site.requests.map(({ url }) => url)).toEqual(['/hook']);
});

it('refuses a private target when saving and again when sending, without connecting', async () => {
  const site = await endpoint();
  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '0' });
  for (const attempt of [
    () => addEndpoint(ADMIN, site.url),
    () => setWebhookChannel('admin', site.url),
    () => sendTest(ADMIN, site.id),
    () => postJson(site.url.replace('127.0.0.1', 'localhost'), '{}'),
  ]) {
    await expect(async () => attempt()).rejects.toThrow('private address');
  }
  expect(site.requests).toEqual([]);
});

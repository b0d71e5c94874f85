import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { verifyWebhook } from '@/client/src/index';

const [SECRET, OTHER] = ['one', 'two'].map((word) => `whsec_${btoa(word.repeat(8))}`);
const MESSAGE = { type: 'test', data: { account: 'Søren 🚣' } };

function signed({ minutesAgo = 0, headers = {}, body = JSON.stringify(MESSAGE) } = {}) {
  const at = new Date(Date.now() - minutesAgo * 60_000);
  return {
    body,
    headers: {
      'webhook-id': 'msg_1',
      'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
      'webhook-signature': `v2,other v1,*** ${new Webhook(SECRET).sign('msg_1', at, JSON.stringify(MESSAGE))}`,
      ...headers,
    },
  };
}

it('accepts what the standardwebhooks library signed, in each form of request', async () => {
  const { body, headers } = signed({ minutesAgo: 4 });
  const capitals = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toUpperCase(), [value]]));
  for (const request of [
    new Request('http://site.test', { method: 'POST', body, headers }),
    { body, headers },
    { body: Buffer.from(body), headers: new Headers(headers) },
    { body, headers: capitals },
  ])
    expect(await verifyWebhook(request, [OTHER, SECRET])).toEqual(MESSAGE);
});

it.each([
  ['another secret', {}, OTHER, 'No signature matches'],
  ['no secrets', {}, [], 'No signature matches'],
  ['an unset secret', {}, undefined, 'secret is missing'],
  ['an empty secret', {}, 'whsec_', 'secret is missing'],
  ['a changed body', { body: '{"type":"test"}' }, SECRET, 'No signature matches'],
  ['a parsed body', { body: MESSAGE }, SECRET, 'before anything parses it'],
  ['another id', { headers: { 'webhook-id': 'msg_2' } }, SECRET, 'No signature matches'],
  ['no signature', { headers: { 'webhook-signature': undefined } }, SECRET, 'no webhook-signature header'],
  ['an old timestamp', { minutesAgo: 6 }, SECRET, 'five minutes'],
  ['a future timestamp', { minutesAgo: -6 }, SECRET, 'five minutes'],
  ['a timestamp that is no number', { headers: { 'webhook-timestamp': 'now' } }, SECRET, 'five minutes'],
])('refuses %s', async (_name, changes, secret, words) => {
  await expect(verifyWebhook(signed(changes), secret)).rejects.toMatchObject({
    name: 'OarlockError',
    code: 'invalid_signature',
    message: expect.stringContaining(words),
  });
});

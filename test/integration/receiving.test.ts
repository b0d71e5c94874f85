import { describe, expect, it } from 'vitest';
import { listRejections, saveRejections } from '@/lib/billing/journal/rejections';
import { signatureHeader } from '@/lib/paddle/signature';
import { addDestination, revokeDestination } from '@/lib/admin/settings/destinations';
import { setTolerance } from '@/lib/admin/settings/environment-settings';
import {
  ADMIN,
  api,
  ask,
  bought,
  deliver,
  dump,
  flush,
  journalled,
  keys,
  paddle,
  sabotage,
  seller,
  sql,
  viewOf,
  withOarlock,
} from '../support/oarlock';
import { handle } from '../support/routes';
import { SECRETS } from '../support/seller';

withOarlock();

const anEvent = (changes?, envelope?) => seller.event(seller.buy().id, changes, envelope);
const rejections = () => saveRejections().then(() => listRejections('production'));

describe('the signature', () => {
  it.each([
    [-8, 200],
    [-299, 200],
    [-302, 401],
    [302, 401],
  ])('signed %i s from now gets %i', async (skew, status) => {
    expect(await deliver(anEvent(), { at: Date.now() + skew * 1000 })).toMatchObject({ status });
  });

  it('follows the tolerance setting', async () => {
    await setTolerance(ADMIN, 30);
    expect((await deliver(anEvent(), { at: Date.now() - 60_000 })).status).toBe(401);
  });

  it('gives every refusal the same answer, and the admin the reason', async () => {
    const event = anEvent();
    const answers = [];
    for (const options of [
      { header: null },
      { header: 'ts=1;h1=' },
      { header: 'ts=1;h1=abc' },
      { secret: 'wrong' },
      { secret: SECRETS.sandbox },
      { at: Date.now() + 412_500 },
    ])
      answers.push(await deliver(event, options));
    expect(new Set(answers.map(({ status, error }) => `${status} ${error.message}`))).toEqual(
      new Set(['401 The signature is not valid.']),
    );
    expect(Object.fromEntries((await rejections()).map(({ reason, detail }) => [reason, detail]))).toEqual({
      missing: expect.any(String),
      malformed: expect.any(String),
      wrong_secret: expect.any(String),
      other_environment: expect.stringContaining('Signed with the sandbox secret'),
      ahead: expect.stringMatching(/41\d s ahead of this server’s clock/),
    });
    expect(await sql('SELECT FROM events')).toHaveLength(0);
  });

  it('covers the very bytes', async () => {
    const body = JSON.stringify(anEvent());
    expect((await deliver(`${body} `, { header: signatureHeader(SECRETS.production, body) })).status).toBe(401);
  });

  it('keeps a flood of rejections in one row', async () => {
    await Promise.all(Array.from({ length: 300 }, () => deliver('{}', { secret: 'wrong' })));
    await expect.poll(rejections).toMatchObject([{ count: 300 }]);
    expect((await sql('SELECT FROM rejections')).length).toBeLessThanOrEqual(2);
  });
});

describe('destinations', () => {
  it.each([
    ['ntfset_01h8c6wjs0pcm0rf7y4gmnb2aa', 'id, not its secret'],
    ['pdl_live_apikey_made_up', 'an API key'],
    [SECRETS.sandbox, 'belongs to a sandbox destination'],
  ])('explains %s pasted as the secret', async (secret, words) => {
    await expect(addDestination(ADMIN, 'New', secret)).rejects.toThrow(words);
  });

  it('takes several at once, trims a newline, and stops at revocation', async () => {
    await addDestination(ADMIN, 'Second', 'pdl_ntf_second+secret/2\n');
    const event = anEvent();
    await deliver(event);
    await deliver(event, { secret: 'pdl_ntf_second+secret/2' });
    expect((await journalled(event)).deliveries).toMatchObject([
      { destination: 'Paddle', outcome: 'applied' },
      { destination: 'Second', outcome: 'duplicate' },
    ]);
    await revokeDestination(ADMIN, 'Paddle');
    expect((await deliver(event)).status).toBe(401);
  });

  it('answers 503 with none, even to an empty secret', async () => {
    await revokeDestination(ADMIN, 'Paddle');
    const { status, headers } = await deliver(anEvent(), { secret: '' });
    expect([status, headers.get('retry-after')]).toEqual([503, '5']);
  });

  it('stores no secret or key readably', async () => {
    const stored = Object.values(await dump()).join();
    for (const secret of [SECRETS.production, keys.manage]) expect(stored).not.toContain(secret);
  });
});

describe('an authentic event', () => {
  it('is mirrored without its customer, and journalled with its bytes', async () => {
    const event = anEvent();
    const body = JSON.stringify(event, null, 3);
    expect(await deliver(body)).toMatchObject({ status: 200, outcome: 'applied' });
    expect(await ask({ customer_id: event.data.customer_id })).toMatchObject({ entitled: true, reason: 'active' });
    expect(await journalled(event)).toMatchObject({
      state: 'applied',
      body,
      deliveries: [{ notification_id: event.notification_id }],
    });
  });

  it.each([
    ['Søren Müller', 'Søren Müller'],
    ['a\0b\ud800', 'a\uFFFDb\uFFFD'],
  ])('stores a customer named %j', async (name, stored) => {
    await bought({ name });
    expect(await sql('SELECT name FROM customers')).toEqual([{ name: stored }]);
  });

  it.each([
    ['an unknown key', { brand_new: [1] }],
    ['a missing field that we do not use', { currency_code: undefined, billing_cycle: undefined }],
    ...[null, {}, { user: 42 }, { a: { b: [{}] } }, { '\0': '\0' }, 'text'].map((custom_data) => [
      `custom_data ${JSON.stringify(custom_data)}`,
      { custom_data },
    ]),
  ])('is applied with %s', async (_name, changes) => {
    expect((await deliver(anEvent(changes, { event_type: 'subscription.brand_new' }))).outcome).toBe('applied');
  });

  it('ends access when canceled with no billing period', async () => {
    const { id } = await bought();
    await deliver(seller.event(id, { status: 'canceled', current_billing_period: null }));
    expect(await viewOf(id)).toMatchObject({ entitled: false, status: 'canceled', current_period: null });
  });

  it.each([
    ['an unknown status', { status: 'frozen' }, {}],
    ['no id', { status: 'canceled' }, { event_id: undefined }],
    ['no time', { status: 'canceled' }, { occurred_at: 'soon' }],
    ['a date two hours ahead', { status: 'canceled' }, { occurred_at: new Date(Date.now() + 7_200_000).toISOString() }],
  ])('is kept as invalid with %s, and changes nothing', async (_name, changes, envelope) => {
    const { id } = await bought();
    expect(await deliver(seller.event(id, changes, envelope))).toMatchObject({ status: 200, outcome: 'invalid' });
    expect(await viewOf(id)).toMatchObject({ status: 'active' });
    expect((await api('/events?state=needs_attention')).body.events).toMatchObject([
      { state: 'invalid', reason: expect.any(String) },
    ]);
  });

  it('is kept once when it is not JSON', async () => {
    expect([(await deliver('<html>')).outcome, (await deliver('<html>')).outcome]).toEqual(['invalid', 'duplicate']);
    expect((await journalled((await api('/events')).body.events[0])).body).toBe('<html>');
  });

  it('is only recorded when it is about something else, and does not disturb the order', async () => {
    const { id } = await bought();
    const older = seller.event(id, { status: 'paused' });
    for (const event_type of ['transaction.completed', 'payout.paid']) {
      expect(
        (await deliver(seller.event(id, { id: 'txn_1', subscription_id: id, status: 'completed' }, { event_type })))
          .outcome,
      ).toBe('recorded');
    }
    expect((await deliver(older)).outcome).toBe('applied');
  });

  it('changes no production answer from sandbox or the simulator', async () => {
    const { id } = await bought();
    const simulated = seller.event(id, { status: 'canceled' }, { event_id: 'ntfsimevt_01' });
    expect((await deliver(simulated)).outcome).toBe('simulated');
    expect((await api('/events/ntfsimevt_01/replay', { method: 'POST' })).body).toMatchObject({ state: 'simulated' });
    expect((await deliver(simulated, { environment: 'sandbox' })).outcome).toBe('unmapped');
    expect((await ask({ subscription_id: id }, { key: keys.sandbox })).reason).toBe('canceled');
    expect((await ask({ subscription_id: id })).entitled).toBe(true);
  });
});

describe('a failure', () => {
  it('is rolled back, recorded and answered 500, and the redelivery is applied', async () => {
    const event = anEvent();
    const mend = await sabotage(event.data.id);
    expect((await deliver(event)).status).toBe(500);
    expect(await journalled(event)).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('the disk is on fire'),
    });
    expect(await sql('SELECT FROM subscriptions UNION ALL SELECT FROM changes')).toHaveLength(0);
    await mend();
    expect((await deliver(event)).outcome).toBe('applied');
    expect((await journalled(event)).deliveries).toMatchObject([{ outcome: 'failed' }, { outcome: 'applied' }]);
  });

  it('harms only its own event in a shared transaction', async () => {
    const events = Array.from({ length: 12 }, () => anEvent());
    await sabotage(events[5].data.id);
    const answers = await Promise.all(events.map((event) => deliver(event)));
    expect(answers.map(({ status }) => status)).toEqual(events.map((_, index) => (index === 5 ? 500 : 200)));
  });
});

it('shares transactions among deliveries that wait together', async () => {
  await Promise.all(Array.from({ length: 40 }, () => deliver(anEvent())));
  expect((await sql('SELECT DISTINCT xmin::text FROM events')).length).toBeLessThan(10);
});

it('takes 2 MiB, and answers 413 to a byte more, however it is sent', async () => {
  const body = JSON.stringify(anEvent()).padEnd(2 ** 21);
  expect((await deliver(body)).outcome).toBe('applied');
  expect((await deliver(`${body} `)).status).toBe(413);
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(65_536)) });
  expect((await handle('/paddle/webhook/production', { method: 'POST', body: endless })).status).toBe(413);
});

it('refuses a body that is declared too large at once, and reads it away a chunk a turn', async () => {
  let left = 48;
  const body = new ReadableStream({
    pull: (controller) => ((left -= 1) < 0 ? controller.close() : controller.enqueue(new Uint8Array(65_536))),
  });
  const headers = { 'content-length': String(left * 65_536) };
  expect((await handle('/paddle/webhook/production', { method: 'POST', body, headers })).status).toBe(413);
  expect(left).toBeGreaterThan(0);
  await expect.poll(() => left).toBe(-1);
});

it('answers 404 at a URL that names no environment, and journals nothing', async () => {
  const answer = await deliver(anEvent(), { environment: 'live', secret: SECRETS.production });
  expect(answer).toMatchObject({ status: 404, error: { message: 'The URL must end in /sandbox or /production.' } });
  expect(await sql('SELECT FROM events')).toEqual([]);
});

it.for([
  ['only its ids', ({ id, product_id }) => ({ id, product_id })],
  ['no product', (price) => price],
])('learns from a later event about a price that an old event gave with %s', async ([, asOld]) => {
  const { id } = seller.buy();
  const [{ price, product, quantity }] = seller.event(id).data.items;
  await deliver(seller.event(id, { items: [{ price: asOld(price), quantity }] }));
  const known = () => sql('SELECT product_name, one_time, custom_product FROM prices');
  expect(await known()).toMatchObject([{ product_name: null, custom_product: null }]);
  await deliver(seller.event(id));
  expect(await known()).toEqual([{ product_name: product.name, one_time: false, custom_product: false }]);
});

it('follows a change of email', async () => {
  const { customer } = await bought({ email: 'old@example.com' });
  paddle.changeCustomer(seller.tick(), customer, { email: 'newer@example.com' });
  paddle.changeCustomer(seller.tick(), customer, { email: 'newest@example.com' });
  await flush(paddle.takeEvents().reverse());
  expect(await sql('SELECT email FROM customers')).toEqual([{ email: 'newest@example.com' }]);
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readSubject } from '@/lib/operations/desk/subject';
import { sweepForReview } from '@/lib/operations/desk/review';
import { mangled, nastyText, nastyValue } from '../support/mangle';
import { api, bought, deliver, paddle, seller, withOarlock } from '../support/oarlock';

withOarlock();

it('answers 200 to anything that Paddle signs, and can show it afterwards', async () => {
  const { id, customer } = seller.buy({ customData: { user: 'a' } });
  paddle.scheduleCancel(seller.tick(), id);
  paddle.refund(seller.tick(), id);
  // Small documents, so that most of the damage lands on fields that are read.
  const lean = seller.event(id, {
    items: [{ quantity: 1, price: { id: 'pri_1', unit_price: { amount: '1', currency_code: 'EUR' } } }],
  });
  let count = 0;
  const events = fc
    .oneof(...[...paddle.events, lean, lean, lean].map(mangled))
    .map((event) =>
      typeof event.event_id === 'string' && event.event_id.startsWith('evt_')
        ? { ...event, event_id: `evt_${(count += 1)}` }
        : event,
    );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof({ weight: 9, arbitrary: events }, { weight: 1, arbitrary: fc.uint8Array() }), {
        minLength: 20,
        maxLength: 20,
      }),
      async (bodies) => {
        for (const answer of await Promise.all(bodies.map((body) => deliver(body))))
          expect(answer).toMatchObject({ status: 200 });
        await readSubject('production', { customer_id: customer });
      },
    ),
    { seed: 5, numRuns: 100, endOnFailure: true },
  );
  await sweepForReview('production');
  expect((await api('/events?limit=1000')).status).toBe(200);
});

it('answers 401 to any signature header', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.stringMatching(/^((ts|h1|x)?=?[0-9a-f -~]{0,70};?){0,4}$/),
      async (header) => (await deliver('{}', { header })).status === 401,
    ),
    { seed: 6, numRuns: 300 },
  );
});

it('gives no 5xx for any input to the API', async () => {
  const { id } = await bought();
  const inPath = nastyText.map((text) => `x${encodeURIComponent(text.toWellFormed())}`);
  const query = (...names) =>
    fc
      .array(fc.tuple(fc.constantFrom(...names, 'other'), fc.oneof(nastyText, fc.bigInt().map(String))), {
        maxLength: 3,
      })
      .map((pairs) => new URLSearchParams(pairs));
  const sending = (method, path, example) =>
    fc.oneof(mangled(example), nastyValue).map((body) => [path, { method, body }]);
  const call = fc.oneof(
    query('customer_id', 'account', 'plan', 'resource').map((search) => [`/entitlements?${search}`]),
    query('state', 'after', 'limit').map((search) => [`/events?${search}`]),
    query('after', 'limit').map((search) => [`/changes?${search}`]),
    fc
      .tuple(
        inPath,
        fc.constantFrom(
          ['GET', '/events/*'],
          ['POST', '/events/*/replay'],
          ['DELETE', '/subscriptions/*/link'],
          ['DELETE', '/customers/*/personal-data'],
          ['GET', '/*'],
        ),
      )
      .map(([text, [method, path]]) => [path.replace('*', () => text), { method }]),
    sending('POST', '/entitlements/batch', { queries: [{ account: 'a', plan: 'b' }] }),
    sending('POST', '/checkout-tokens', { account: 'a', resource: 'b' }),
    sending('PUT', `/subscriptions/${id}/link`, { account: 'a', resource: 'b' }),
    sending('PUT', '/catalogue', { ...seller.catalogue, ignored_price_ids: ['pri_1'] }),
  );
  await fc.assert(
    fc.asyncProperty(call, async ([path, options]) => void expect((await api(path, options)).status).toBeLessThan(500)),
    { seed: 7, numRuns: 2000 },
  );
});

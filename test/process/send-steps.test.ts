import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { installed } from '../support/installed';
import { newSeller, SECRETS } from '../support/seller';

it('takes one subscription step by step across runs, and gives scenarios and files a price and a token', async () => {
  const oarlock = await installed();
  await oarlock.must('destination add --environment sandbox --name Made-up', SECRETS.sandbox);
  oarlock.key = await oarlock.must('key create --environment sandbox --scope manage --name Test');
  await oarlock.start();
  const seller = newSeller();
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  const url = `${oarlock.url}/paddle/webhook/sandbox`;
  const send = (line, secret = SECRETS.sandbox) => oarlock.run(`send ${line} --url ${url}`, secret);
  const tokenFor = async (account) => (await oarlock.api('/checkout-tokens', 'POST', { account })).custom_data.oarlock;
  const answer = (account) => oarlock.api(`/entitlements?account=${account}`);

  const { stdout } = await send(`trial --price ${seller.listing.id} --quantity 4 --token ${await tokenFor('ada')}`);
  const [, buyer] = new RegExp(`Next: node \\S+ send STEP --buyer (\\S+) --url ${url}\nSTEP is one of: convert`).exec(
    stdout,
  );
  expect(await answer('ada')).toMatchObject({ reason: 'trialing', plans: [{ key: 'listing', quantity: 4 }] });
  expect((await send(`convert --buyer ${buyer}`, 'the-wrong-secret')).code).toBe(1);
  for (const step of ['convert', 'pause']) expect((await send(`${step} --buyer ${buyer}`)).code).toBe(0);
  expect(await answer('ada')).toMatchObject({ reason: 'paused', subscriptions: [{}] });

  for (const [line, words] of [
    [`renew --buyer ${buyer}`, 'is paused, and must be active. Possible now: resume, cancel'],
    ['renew', 'needs --buyer'],
    ['renew --buyer nobody', 'no buyer named nobody'],
    ['trial --buyer ../up', 'must be a name'],
    ['purchase --quantity 0', 'from 1 to'],
  ])
    expect(await send(line)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(words) });

  const scenario = await send(`refund --price ${seller.slot.id} --quantity 2 --token ${await tokenFor('bo')}`);
  expect(scenario.stdout).toMatch(/^(200 .*\n)+$/);
  expect((await answer('bo')).plans).toEqual([{ key: 'slot', quantity: 2 }]);

  writeFileSync(join(oarlock.folder, 'event.json'), JSON.stringify(seller.event(seller.buy().id)));
  await send(`event.json --token ${await tokenFor('cy')}`);
  expect((await answer('cy')).reason).toBe('active');
});

it('finishes a step that was cut short before it takes the next', async () => {
  const oarlock = await installed({ embedded: true });
  const accepted = [];
  let requests = 0;
  const server = createServer(async (request, response) => {
    const { event_type } = await json(request);
    if ((requests += 1) === 3) return response.writeHead(503).end();
    accepted.push(event_type);
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const send = (step) =>
    oarlock.run(`send ${step} --buyer ada --url http://127.0.0.1:${server.address().port}`, 'secret');

  expect([(await send('subscribe')).code, (await send('refund')).code]).toEqual([1, 0]);
  expect(accepted).toEqual([
    'customer.created',
    'subscription.created',
    'subscription.activated',
    'transaction.completed',
    'adjustment.created',
    'adjustment.updated',
  ]);
});

import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { verifyWebhook } from '@/client/src/index';
import { changeRules } from '@/lib/billing/rules/change-rules';
import { removeEndpoint, rotateEndpointSecret } from '@/lib/operations/outbound/endpoints';
import { pruneMessages, resendUndelivered, sendTest } from '@/lib/operations/outbound/messages';
import { DAY, HOUR, MINUTE } from '@/lib/platform/time';
import { setClocks } from '../support/clock';
import { endpoint } from '../support/endpoint';
import { runJobs, sweepAndRunJobs, withJobs } from '../support/jobs';
import {
  ADMIN,
  api,
  bought,
  deliver,
  flush,
  paddle,
  reconciled,
  seller,
  sql,
  tokenFor,
  viewOf,
  withOarlock,
} from '../support/oarlock';

withOarlock();
withJobs();

const changesOnly = (answer?) => endpoint(answer, { types: ['subscription.changed'] });
const answering = (status, headers?) => (response) => response.writeHead(status, headers).end();
const later = (ms) => setClocks(ms).then(sweepAndRunJobs);
const problems = async () =>
  (await api('/status')).body.problems.filter(({ code }) => code.endsWith('_endpoint')).map(({ code }) => code);

it('says what a holding was before, whose it is, and which event of Paddle’s changed it', async () => {
  const site = await changesOnly();
  const { id } = await bought({ customData: await tokenFor('acme', 'site-1') });
  const active = await viewOf(id);
  await deliver(seller.event(id, { status: 'paused' }, { event_type: 'subscription.paused' }));
  const paused = await viewOf(id);
  paddle.end(seller.tick(), id);
  paddle.events.length = 0;
  await reconciled();
  await runJobs();
  const told = site
    .verified()
    .map(({ data }) => data)
    .sort((a, b) => a.version - b.version);
  expect(told.map(({ event_type, previous, account, resource }) => [event_type, previous, account, resource])).toEqual([
    ['subscription.created', null, 'acme', 'site-1'],
    ['subscription.paused', active, 'acme', 'site-1'],
    [null, paused, 'acme', 'site-1'],
  ]);
  expect(Object.keys((await api('/changes')).body.changes[0])).toEqual([
    'version',
    'cause',
    'changed_at',
    'subscription',
  ]);
});

it.each([
  ['purchase', 'purchase'],
  ['grant', 'grant'],
])('gives a purchase’s previous as a %s to an endpoint that gets it as one', async (kind, reason) => {
  await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
  const site = await endpoint(undefined, { types: [`${kind}.changed`] });
  const { id } = seller.buyOnce();
  await flush().then(runJobs);
  paddle.refund(seller.tick(), id);
  await flush().then(runJobs);
  const [first, second] = site.verified().map(({ data }) => data);
  expect(second.previous).toEqual(first[kind]);
  expect(second).toMatchObject({ previous: { kind, reason }, [kind]: { entitled: false } });
});

it('stops on 410, asks for attention, and sends what it kept when resumed', async () => {
  const site = await changesOnly(answering(410));
  await bought().then(runJobs);
  await bought().then(runJobs);
  await later(DAY);
  expect([site.requests.length, await problems()]).toEqual([1, ['stopped_endpoint']]);

  site.answer = answering(200);
  expect(await resendUndelivered(ADMIN, site.id)).toBe(2);
  await runJobs();
  expect(await site.messages()).toMatchObject([{ state: 'delivered' }, { state: 'delivered' }]);
  expect(await problems()).toEqual([]);
});

it('keeps a stopped endpoint’s messages for 30 days, and forgets it when it is removed', async () => {
  const site = await changesOnly(answering(410));
  await bought().then(runJobs);
  await pruneMessages('production', new Date(Date.now() + 29 * DAY));
  expect(await site.messages()).toHaveLength(1);
  await pruneMessages('production', new Date(Date.now() + 31 * DAY));
  expect(await site.messages()).toEqual([]);
  await removeEndpoint(ADMIN, site.id);
  expect(await problems()).toEqual([]);
});

it.each([
  ['seconds', () => '300', 5 * MINUTE, []],
  ['a date', () => new Date(Date.now() + HOUR).toUTCString(), HOUR, ['dead_endpoint']],
  ['more than six hours', () => '9'.repeat(400), 6 * HOUR, ['dead_endpoint']],
])('sends nothing during a Retry-After of %s', async (_name, header, wait, raised) => {
  const site = await changesOnly(answering(429, { 'retry-after': header() }));
  await bought().then(runJobs);
  site.answer = answering(200);
  await bought().then(runJobs);
  await later(wait - MINUTE);
  expect([site.requests.length, await problems()]).toEqual([1, raised]);
  await later(wait + MINUTE);
  expect([site.requests.length, await problems()]).toEqual([3, []]);
});

it.each(['soon', '-5', 'Thu, 01 Jan 1970 00:00:00 GMT'])(
  'keeps its own pace after a Retry-After of “%s”',
  async (header) => {
    const site = await changesOnly(answering(503, { 'retry-after': header }));
    await bought().then(runJobs);
    await later(MINUTE);
    expect(site.requests).toHaveLength(2);
  },
);

it('signs with both secrets for a day after a rotation, or at once with the new one alone', async () => {
  const site = await changesOnly();
  const secrets = [site.secret, await rotateEndpointSecret(ADMIN, site.id)];
  async function accepted() {
    await sendTest(ADMIN, site.id);
    const request = site.requests.at(-1);
    const passes = (verify) => Promise.all(secrets.map((secret) => verify(secret).then(Boolean, () => false)));
    const byLibrary = await passes(async (secret) => new Webhook(secret).verify(request.body, request.headers));
    expect(await passes((secret) => verifyWebhook(request, secret))).toEqual(byLibrary);
    return byLibrary;
  }
  expect(await accepted()).toEqual([true, true]);
  await setClocks(DAY + MINUTE);
  expect(await accepted()).toEqual([false, true]);
  await pruneMessages('production', new Date());
  expect(await sql('SELECT old_secret FROM endpoints')).toEqual([{ old_secret: null }]);
  secrets.push(await rotateEndpointSecret(ADMIN, site.id, { overlap: false }));
  expect(await accepted()).toEqual([false, false, true]);
  await expect(rotateEndpointSecret({ ...ADMIN, environment: 'sandbox' }, site.id)).rejects.toThrow('removed');
});

it('sends a new endpoint changes and payments that the client verifies', async () => {
  const site = await endpoint();
  await bought({ customData: await tokenFor('Søren’s 🚣') }).then(runJobs);
  const webhooks = await Promise.all(site.requests.map((request) => verifyWebhook(request, site.secret)));
  expect(webhooks).toEqual(site.verified());
  expect(webhooks.map(({ type }) => type).sort()).toEqual(['payment.completed', 'subscription.changed']);
});

import { expect, it } from 'vitest';
import { setVariables } from '@/lib/platform/config';
import { changeRules } from '@/lib/billing/rules/change-rules';
import { DAY, MINUTE } from '@/lib/platform/time';
import { postJson } from '@/lib/platform/post-json';
import { setWebhookChannel } from '@/lib/admin/settings/installation';
import { dispatch } from '@/lib/operations/outbound/dispatch';
import { addEndpoint } from '@/lib/operations/outbound/endpoints';
import { resendMessage, sendTest } from '@/lib/operations/outbound/messages';
import { setClocks, setDatabaseClock } from '../support/clock';
import { endpoint as anyEndpoint } from '../support/endpoint';
import { queues, runJobs, sweepAndRunJobs, withJobs } from '../support/jobs';
import { ADMIN, api, bought, deliver, flush, seller, sql, withOarlock } from '../support/oarlock';

withOarlock();
withJobs();

const endpoint = (answer?) => anyEndpoint(answer, { types: ['subscription.changed'] });
const sendAll = () => Promise.all([dispatch('production'), dispatch('production')]).then(runJobs);
const startSending = () => dispatch('production').then(queues[0].takeJobs);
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
    await expect.poll(() => startSending().then(() => well.requests.length)).toBe(count);
  }
  expect((await hanging.messages()).flatMap(({ attempts }) => attempts)).toEqual([]);
  hanging.answer = refuse;
  held.forEach(refuse);
  await queues[0].idle();
});

it('sends an event’s change while a republish’s are still being sent, and loses none of them', async () => {
  const ids = Array.from({ length: 20 }, () => seller.buy().id);
  await flush();
  const held = [];
  const site = await endpoint((response) => held.push(response));
  const plans = seller.catalogue.plans.map((plan) => ({ ...plan, features: [...plan.features, 'new'] }));
  await changeRules(ADMIN, { catalogue: () => ({ ...seller.catalogue, plans }) });
  await startSending();
  await expect.poll(() => held.length).toBe(16);

  site.answer = (response) => response.end();
  await deliver(seller.event(ids[0], { status: 'canceled' }));
  await startSending();
  const causes = () => site.verified().map(({ data }) => data.cause);
  await expect.poll(causes).toEqual([...Array(16).fill('catalogue'), 'event']);

  held.forEach((response) => response.end());
  await sendAll();
  const versions = site.verified().map(({ data }) => data.version);
  expect([versions.length, new Set(versions).size]).toEqual([21, 21]);
  expect(await sql('SELECT republish_cursor FROM endpoints')).toEqual([{ republish_cursor: null }]);
});

it('writes each message once where pages of a republish and of events interleave', async () => {
  await bought();
  const site = await endpoint();
  await sql(`INSERT INTO changes (environment, version, subject_id, view, cause, at)
    SELECT environment, version + 7 * n, subject_id, view, CASE WHEN n % 100 = 0 THEN 'event' ELSE 'upgrade' END, at
    FROM (SELECT * FROM changes ORDER BY version DESC LIMIT 1) last, generate_series(1, 620) n;
    UPDATE environments SET feed_head = (SELECT max(version) FROM changes) WHERE environment = 'production'`);
  await sendAll();
  const versions = site.verified().map(({ data }) => data.version);
  expect([versions.length, new Set(versions).size]).toEqual([620, 620]);
});

it('tries again by a delayed job', async () => {
  const site = await endpoint(refuse);
  await bought();
  await sendAll();
  site.answer = (response) => response.end();
  await setDatabaseClock(MINUTE);
  await runJobs();
  expect(await site.messages()).toMatchObject([{ state: 'delivered', failures: 1 }]);
});

it('sends a message that failed while the clock was ahead', async () => {
  const site = await endpoint(refuse);
  await bought();
  await setClocks(30 * DAY);
  await sendAll();
  await setClocks(0);
  site.answer = (response) => response.end();
  await sweepAndRunJobs();
  expect(await site.messages()).toMatchObject([{ state: 'delivered', failures: 1 }]);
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

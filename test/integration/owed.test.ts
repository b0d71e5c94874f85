// What Oarlock owes is a problem until it is done, or a person gives it up.
import { describe, expect, it, onTestFinished } from 'vitest';
import { setWebhookChannel } from '@/lib/admin/settings/installation';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { acceptLoss } from '@/lib/operations/attention/losses';
import { readHealth } from '@/lib/operations/health/problems';
import { discardNotices, followChannel } from '@/lib/operations/notify/notices';
import { setEndpointUrl } from '@/lib/operations/outbound/endpoints';
import {
  discardUndelivered,
  pruneMessages,
  resendUndelivered,
  sendTest,
  undeliveredOf,
} from '@/lib/operations/outbound/messages';
import { eraseCustomer } from '@/lib/operations/privacy/erase';
import { fetchSubscription } from '@/lib/operations/reconcile/fetch';
import { setVariables } from '@/lib/platform/config';
import { DAY, fromNow, MINUTE, SECOND } from '@/lib/platform/time';
import { bulkDone } from '../support/bulk';
import { setClocks } from '../support/clock';
import { endpoint } from '../support/endpoint';
import { runJobs, sweepAndRunJobs, withJobs } from '../support/jobs';
import {
  ADMIN,
  api,
  ask,
  bought,
  deliver,
  flush,
  paddle,
  reconciled,
  sabotage,
  seller,
  sql,
  withOarlock,
} from '../support/oarlock';
import { pointPaddleHere } from '../support/paddle-destination';
import { startReceiver } from '../support/receiver';
import { PADDLE_KEY } from '../support/seller';
import { migrateAgain } from '../support/upgrade';
import { readSubject } from '@/lib/operations/desk/subject';

withOarlock();
withJobs();

const codes = async () => (await api('/status')).body.problems.map(({ code }) => code);
const later = (ms) => setClocks(ms).then(sweepAndRunJobs);
const answering = (status) => (response) => response.writeHead(status).end();

async function channel() {
  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '1' });
  const slack = await startReceiver();
  onTestFinished(slack.stop);
  await setWebhookChannel('admin', slack.url);
  await sql('UPDATE installation SET digest_hour = 24');
  const heard = () => slack.requests.splice(0).map(({ body }) => JSON.parse(body).text);
  return Object.assign(slack, { heard, told: () => sweepAndRunJobs().then(heard) });
}

async function failInserts(table, operation = 'INSERT') {
  await sql(`CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'on fire'; END $$;
    CREATE TRIGGER sabotage BEFORE ${operation} ON ${table} FOR EACH ROW EXECUTE FUNCTION sabotage()`);
  return () => sql('DROP FUNCTION sabotage CASCADE');
}

describe('webhooks', () => {
  it('that were given up stay a problem through tests, other messages and retention, until they are discarded', async () => {
    const slack = await channel();
    const site = await endpoint((response) =>
      response.writeHead(JSON.parse(site.requests.at(-1).body).type === 'subscription.changed' ? 500 : 200).end(),
    );
    await bought().then(runJobs);
    await sql(`UPDATE messages SET failures = 25 WHERE state = 'pending'`);
    await later(DAY);
    await sendTest(ADMIN, site.id);
    await pruneMessages('production', fromNow(40 * DAY));
    expect(await site.messages('failed')).toMatchObject([{ body: { type: 'subscription.changed' } }]);
    expect(await codes()).toEqual(['webhooks_undelivered']);
    await resendUndelivered(ADMIN, site.id);
    expect(await slack.told()).toEqual([expect.stringContaining(`alert: ${site.url} has not taken a webhook`)]);

    const { newest } = await undeliveredOf(site.id);
    site.answer = answering(500);
    await bought().then(runJobs);
    expect(await discardUndelivered(ADMIN, site.id, newest), 'only what was shown').toBe(1);
    site.answer = answering(200);
    await resendUndelivered(ADMIN, site.id).then(runJobs);
    expect([await codes(), await slack.told()]).toEqual([[], [expect.stringContaining(': accepted: ')]]);
  });

  it('raise one alert for each endpoint, without its query', async () => {
    const slack = await channel();
    const [first, second] = [await endpoint(answering(410)), await endpoint()];
    await bought().then(runJobs);
    expect(await slack.told()).toEqual([expect.stringContaining(first.url)]);
    await setEndpointUrl(ADMIN, second.id, `${second.url}?token=${'x'.repeat(500)}`);
    second.answer = answering(410);
    await bought().then(runJobs);
    expect(await slack.told()).toEqual([expect.stringContaining(`alert: ${second.url}?… answered 410`)]);
  });

  it('are all discarded, also those of a republish, and a test that gets a 410 stops the endpoint again', async () => {
    const site = await endpoint(answering(410));
    await bought().then(runJobs);
    const plans = seller.catalogue.plans.map((plan) => ({ ...plan, features: ['new'] }));
    await changeRules(ADMIN, { catalogue: () => ({ ...seller.catalogue, plans }) }).then(runJobs);
    await discardUndelivered(ADMIN, site.id, (await undeliveredOf(site.id)).newest);
    await resendUndelivered(ADMIN, site.id).then(runJobs);
    expect(await codes()).toEqual([]);
    await expect(sendTest(ADMIN, site.id)).rejects.toThrow('410');
    expect([await codes(), await site.messages('undelivered')]).toEqual([['stopped_endpoint'], []]);
  });

  it('are not mended by resuming, and follow a corrected URL with the same secret', async () => {
    const site = await endpoint(answering(410), { types: ['subscription.changed'] });
    await bought().then(runJobs);
    site.answer = answering(404);
    await resendUndelivered(ADMIN, site.id).then(runJobs);
    expect(await codes()).toEqual(['webhooks_undelivered']);
    site.answer = answering(200);
    await setEndpointUrl(ADMIN, site.id, `${site.url}s`).then(runJobs);
    expect([site.requests.at(-1).url, site.verified().length, await codes()]).toEqual(['/hooks', 3, []]);
    await expect(setEndpointUrl(ADMIN, (await endpoint()).id, `${site.url}s`)).rejects.toMatchObject({ field: 'url' });
  });
});

describe('alerts', () => {
  it('that a channel refuses are a problem within two minutes, and say when they are from', async () => {
    const slack = await channel();
    slack.answer = answering(500);
    await deliver('not JSON');
    await later(0).then(() => later(90 * SECOND));
    expect(await codes()).toContain('alerts_undelivered');
    slack.answer = answering(200);
    slack.heard();
    await later(20 * MINUTE);
    expect(slack.heard()[0]).toMatch(/Unusable event.*\nThis is from \d+ \w+ \d{4}, [\d:]+ UTC/);
    expect(await codes()).toEqual(['invalid_events']);
  });

  it('fit Discord, and one that is refused for good holds up no other', async () => {
    const slack = await channel();
    slack.answer = (response) => response.writeHead(slack.requests.at(-1).body.includes('Unusable') ? 400 : 200).end();
    await deliver('not JSON');
    await slack.told();
    for (let count = 0; count < 12; count += 1)
      await bought({ price: paddle.addPrice('&'.repeat(90), `${count}`, 100) });
    const texts = await slack.told();
    expect(texts).toContainEqual(
      expect.stringMatching(/12 problems.*and more\nhttps:\/\/oarlock.example\/production$/s),
    );
    expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(2000);
    expect(await codes()).toContain('alerts_undelivered');
    await discardNotices('admin', 'webhook', 1);
    expect(await codes()).not.toContain('alerts_undelivered');
  });

  it('go with their channel', async () => {
    const slack = await channel();
    slack.answer = answering(404);
    await deliver('not JSON').then(slack.told);
    await setWebhookChannel('admin', null).then(() => followChannel('admin', 'webhook'));
    expect([await sql('SELECT FROM notices'), await codes()]).toEqual([[], ['invalid_events']]);
  });
});

describe('background work', () => {
  it('that keeps failing is a problem within two minutes, until it is done', async () => {
    const { customer } = await bought();
    const mend = await failInserts('erasures', 'DELETE');
    await expect(eraseCustomer(ADMIN, customer)).rejects.toThrow('could not be finished');
    await later(30 * SECOND).then(() => later(MINUTE));
    expect((await api('/status')).body).toMatchObject({
      ok: false,
      problems: [
        { code: 'work_overdue', message: expect.stringContaining(customer), fix: expect.stringContaining('on fire') },
      ],
    });
    expect((await readHealth('production')).problems[0].link.path).toBe(`customers/${customer}`);
    await mend();
    await later(2 * MINUTE);
    expect(await codes()).toEqual([]);
  });

  it('that no job ever takes is a problem too', async () => {
    await endpoint();
    await bought();
    await setClocks(16 * MINUTE);
    expect(await codes()).toEqual(['work_overdue']);
    await sweepAndRunJobs();
    expect(await codes()).toEqual([]);
  });
});

describe('an event that was dismissed unapplied', () => {
  async function loseSaleAndRefund() {
    await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
    const refunded = seller.buyOnce();
    await flush();
    const mend = await failInserts('payments');
    const buyer = seller.buyOnce();
    paddle.refund(seller.tick(), refunded.id);
    for (const event of paddle.takeEvents()) await deliver(event);
    await bulkDone('dismiss', {});
    expect(Object.keys((await bulkDone('replay', { state: 'dismissed' })).outcomes)).toEqual(['failed']);
    await mend();
    const entitled = () =>
      Promise.all([buyer, refunded].map(async ({ customer }) => (await ask({ customer_id: customer })).entitled));
    return { buyer, entitled, lost: (await readHealth('production')).problems[0].lost };
  }

  it.each([
    ['a replay', ({ ids }) => bulkDone('replay', { event_ids: ids })],
    ['a reconciliation', () => (pointPaddleHere(), reconciled())],
  ])('stays a problem until %s brings it', async (_name, bring) => {
    const { entitled, lost } = await loseSaleAndRefund();
    expect([await codes(), await entitled()]).toEqual([['failed_events'], [false, true]]);
    await bring(lost);
    expect([await codes(), await entitled()]).toEqual([[], [true, false]]);
  });

  it('stays a problem until a fetch brings it', async () => {
    const { id } = await bought();
    await setPaddleKey(ADMIN, PADDLE_KEY);
    const mend = await sabotage(id);
    paddle.end(seller.tick(), id);
    for (const event of paddle.takeEvents()) await deliver(event);
    await mend();
    await bulkDone('dismiss', {});
    expect(await codes()).toEqual(['failed_events']);
    await fetchSubscription(ADMIN, id);
    expect(await codes()).toEqual([]);
  });

  it('can be accepted as the loss that was stated, and is then not called mended', async () => {
    const slack = await channel();
    const { buyer, lost } = await loseSaleAndRefund();
    expect(lost.loss).toMatch(
      /1 payment, a one-time buyer gets nothing.* 1 refund or chargeback, a one-time buyer keeps/,
    );
    await slack.told();
    await expect(acceptLoss(ADMIN, [...lost.ids, 'evt_other'])).rejects.toThrow('changed since');
    await acceptLoss(ADMIN, lost.ids);
    expect((await readSubject('production', { customer_id: buyer.customer })).stuck).toMatchObject([
      { event_type: 'transaction.completed', note: expect.stringContaining('accepted by admin@example.com') },
    ]);
    expect([await codes(), await slack.told()]).toEqual([
      [],
      [expect.stringMatching(/: accepted: .*By admin@example.com/s)],
    ]);
  });

  it('is found among those that an earlier version dismissed', async () => {
    await loseSaleAndRefund();
    await sql('UPDATE events SET lost_cause = NULL');
    await migrateAgain('problems_by_subject');
    expect(await codes()).toEqual(['failed_events']);
  });
});

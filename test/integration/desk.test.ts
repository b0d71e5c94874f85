import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { createGrant } from '@/lib/billing/grants/grants';
import { setLink } from '@/lib/billing/links/links';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { readSubject } from '@/lib/operations/desk/subject';
import { EXPORTS } from '@/lib/operations/desk/export';
import { answerAt } from '@/lib/operations/desk/history';
import { causeOfLastCharge } from '@/lib/operations/desk/last-charge';
import { sweepForReview } from '@/lib/operations/desk/review';
import { search } from '@/lib/operations/desk/search';
import { acknowledgeFinding, listFindings } from '@/lib/operations/attention/findings';
import { formatDay } from '@/lib/platform/format';
import { DAY, fromNow, HOUR } from '@/lib/platform/time';
import {
  ADMIN,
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

describe('search', () => {
  it('finds by any part, case, accent or id, with stray spaces', async () => {
    const { id, customer } = await bought({
      email: 'soren.m@example.com',
      name: 'Søren Müller',
      customData: await tokenFor('User-42', 'harbour-bakery'),
    });
    await bought({ email: 'other@example.org' });
    const [, created, , paid] = paddle.events;
    const cases = [
      [' SOREN.M@example.com ', customer],
      ['ren.m@exa', customer],
      ['muller  søren', customer],
      ['Søren <soren.m@example.com>', customer],
      [customer.toUpperCase(), customer],
      [`#${paid.data.invoice_number}`, customer],
      [paid.data.id, customer],
      ['user-42', 'User-42'],
      ['BAKERY', 'User-42'],
      [` ${id}\n`, id],
      [created.event_id, created.event_id],
      [created.notification_id, created.event_id],
    ];
    for (const [text, found] of cases) expect([text, (await search('production', text))[0]?.id]).toEqual([text, found]);
    for (const text of ['%%%', '___', '\0', "' OR 1=1 --", '\\']) expect(await search('production', text)).toEqual([]);
  });

  it('finds a buyer by a payment, a purchase or an adjustment that Paddle never delivered', async () => {
    await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
    const { id, customer } = seller.buyOnce([seller.pass], { customData: await tokenFor('Ada-7', 'tea-room') });
    const adjustment = paddle.refund(seller.tick(), id);
    const subscriber = seller.buy();
    const renewal = paddle.events.at(-1).data;
    paddle.events.length = 0;
    await reconciled();
    const cases = [
      [id, customer],
      [adjustment, customer],
      [paddle.transactions.get(id).details.line_items[0].id, customer],
      ['ada-', 'Ada-7'],
      ['TEA-ROOM', 'Ada-7'],
      [renewal.id, subscriber.customer],
      [renewal.invoice_number, subscriber.customer],
    ];
    for (const [text, found] of cases) expect([text, (await search('production', text))[0]?.id]).toEqual([text, found]);
  });

  it('says when the match is in the other environment, and suggests a similar address', async () => {
    const { customer } = await bought({ email: 'jane.doe@work.example', name: 'Jane Doe' });
    expect(await search('sandbox', 'jane.doe')).toMatchObject([{ id: customer, environment: 'production' }]);
    expect(await search('production', 'jane_doe+shop@home.example')).toMatchObject([
      { id: customer, detail: 'Jane Doe · similar address' },
    ]);
  });
});

describe('the timeline', () => {
  const titlesOf = async (subject) =>
    (await readSubject('production', subject)).timeline.moments
      .filter(({ minor }) => !minor)
      .map(({ title }) => title)
      .reverse();

  it('tells what happened in words and in order, whatever order it arrived in', async () => {
    const { id, customer } = await bought();
    const end = formatDay(paddle.subscription(id).current_billing_period.ends_at);
    for (const step of ['scheduleCancel', 'withdraw', 'renew', 'refund']) paddle[step](seller.tick(DAY), id);
    paddle.renew(seller.tick(DAY), id, { declined: true });
    paddle.end(seller.tick(HOUR), id);
    await flush(paddle.takeEvents().reverse());
    await createGrant(ADMIN, { customer_id: customer, plan: 'listing', note: 'Sorry', ends_at: fromNow(DAY) });
    const period = expect.stringContaining('New billing period');
    expect(await titlesOf({ customer_id: customer })).toEqual([
      'Became a customer',
      'Subscription active',
      'Purchased, EUR 29.00 charged',
      `Cancellation scheduled for ${end}`,
      'Cancellation withdrawn',
      period,
      'Renewed, EUR 29.00 charged',
      'Refund requested, EUR 29.00',
      'Refunded, EUR 29.00',
      period,
      'Payment failed',
      'Payment overdue',
      'Canceled',
      // These are dated when the site was told, and every event arrived today.
      'Access began',
      'Access ended',
      'Access granted by admin@example.com',
      'Access began',
    ]);
  });

  it.each([
    ['scheduleCancel withdraw renew', 'kept'],
    ['scheduleCancel withdraw renew scheduleCancel', 'kept'],
    ['scheduleCancel withdraw renew renew', undefined],
    ['scheduleCancel withdraw', undefined],
    ['renew scheduleCancel', 'canceled_late'],
    ['renew end', 'canceled_late'],
    ['renew scheduleCancel withdraw', undefined],
    ['renew', undefined],
  ])('explains the last charge after %s as %s', async (steps, cause) => {
    const { id } = await bought();
    for (const step of steps.split(' ')) paddle[step](seller.tick(HOUR), id);
    await flush(paddle.takeEvents().reverse());
    const { timeline } = await readSubject('production', { subscription_id: id });
    expect(causeOfLastCharge(timeline.moments, id)?.cause).toBe(cause);
  });

  it('says where an imported history begins', async () => {
    const { id } = seller.buy();
    paddle.events.length = 0;
    await reconciled();
    expect(await titlesOf({ subscription_id: id })).toEqual([
      'Purchased, EUR 29.00 charged',
      'Imported from Paddle',
      'Access began',
    ]);
    expect((await readSubject('production', { subscription_id: id })).timeline.fromStart).toBe(false);
  });

  it('knows what the site was told last week, for an account that has since lost its link', async () => {
    const { id } = await bought({ customData: await tokenFor('first') });
    await sql(`UPDATE changes SET at = now() - interval '8 days'`);
    await setLink(ADMIN, id, { account: 'second', resource: null });
    const told = async (account, days) => (await answerAt('production', { account }, fromNow(days * DAY))).entitled;
    expect([
      await told('first', -9),
      await told('first', -7),
      await told('second', -7),
      await told('first', 1),
      await told('second', 1),
    ]).toEqual([false, true, false, false, true]);
  });
});

describe('money and access', () => {
  async function listed() {
    await flush();
    await sweepForReview('production');
    return (await listFindings('production', {}, undefined, 20)).rows.map(
      ({ kind, subject_id }) => `${kind} ${subject_id}`,
    );
  }

  it('lists a full refund without changing the flag, until it is acknowledged or happens again', async () => {
    const { id } = await bought();
    paddle.refund(seller.tick(), id);
    expect(await listed()).toEqual([`refunded ${id}`]);
    expect((await viewOf(id)).entitled).toBe(true);
    await acknowledgeFinding(ADMIN, 'refunded', id, 'A goodwill refund');
    expect(await listed()).toEqual([]);
    paddle.refund(seller.tick(), id);
    expect(await listed()).toEqual([`refunded ${id}`]);
  });

  it('leaves out a partial or pending refund, and a chargeback once reversed', async () => {
    const { id } = await bought();
    const payment = paddle.events.at(-1).data.id;
    paddle.refund(seller.tick(), id, { items: [{ line: 0, amount: 100 }] });
    paddle.adjust(seller.tick(), payment, { items: [{ line: 0, amount: 2800 }] });
    expect(await listed()).toEqual([]);
    paddle.refund(seller.tick(), id, { action: 'chargeback' });
    expect(await listed()).toHaveLength(1);
    paddle.refund(seller.tick(), id, { action: 'chargeback_reverse' });
    expect(await listed()).toEqual([]);
  });

  it('lists two live subscriptions only for one account, resource and plan', async () => {
    for (const [resource, price] of [
      ['x', seller.listing],
      ['y', seller.listing],
      ['x', seller.slot],
    ])
      seller.buy({ price, customData: await tokenFor('a', resource) });
    expect(await listed()).toEqual([]);
    const { id } = seller.buy({ customData: await tokenFor('a', 'x') });
    expect(await listed()).toEqual([`duplicate ${id}`]);
    paddle.scheduleCancel(seller.tick(), id);
    expect(await listed()).toEqual([]);
    paddle.withdraw(seller.tick(), id);
    expect(await listed()).toEqual([`duplicate ${id}`]);
  });

  it('says when the two have different payers', async () => {
    const details = async () => (await listed(), (await listFindings('production', {}, undefined, 20)).rows[0].detail);
    const customData = await tokenFor('a');
    seller.buy({ customData, customer: seller.buy({ customData }).customer });
    expect(await details()).not.toContain('different payers');
    seller.buy({ customData });
    expect(await details()).toContain('They have different payers.');
  });

  it.each(['account', 'customer_id'])('lists each %s with duplicates once, among thousands', async (holder) => {
    await bought();
    await sql(`INSERT INTO subscriptions SELECT copy.* FROM subscriptions real, generate_series(0, 4499) n,
      jsonb_populate_record(real, jsonb_build_object('id', 'copy_' || n + 10000, '${holder}', 'holder_' || n / 3)) copy`);
    await sweepForReview('production');
    expect(await sql('SELECT subject_id, occurrence FROM findings ORDER BY 1')).toEqual(
      Array.from({ length: 1500 }, (_, index) => 10_000 + 3 * index).map((first) => ({
        subject_id: `copy_${first + 2}`,
        occurrence: `copy_${first + 1},copy_${first}`,
      })),
    );
  });

  it('lists a long past due, and a period long over', async () => {
    const [unpaid, silent] = ['ctm_1', 'ctm_2'].map((customer) =>
      paddle.purchase(Date.now() - 70 * DAY, customer, seller.listing),
    );
    paddle.renew(Date.now() - 31 * DAY, unpaid, { declined: true });
    expect((await listed()).sort()).toEqual([`long_past_due ${unpaid}`, `overdue ${silent}`]);
  });
});

describe('export', () => {
  const download = async (table, query = {}) =>
    parse(Buffer.from(await new Response(EXPORTS.get(table).open('production', query)).arrayBuffer()), {
      bom: true,
      columns: true,
    });

  it('keeps buyers’ text as text', async () => {
    const names = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', 'Søren, "S"\nMüller'];
    for (const name of names) await bought({ name });
    expect((await download('customers')).map(({ name }) => name).reverse()).toEqual([
      ...names.slice(0, 5).map((name) => `'${name}`),
      names[5],
    ]);
  });

  it('has every row of the filter, over several pages', async () => {
    const ids = Array.from({ length: 1050 }, () => seller.buy().id);
    paddle.events.length = 0;
    await reconciled();
    await deliver(seller.event(ids[0], { status: 'paused' }));
    expect(
      (await download('subscriptions', { status: 'active' })).map(({ subscription_id }) => subscription_id),
    ).toEqual(ids.slice(1).reverse());
  });
});

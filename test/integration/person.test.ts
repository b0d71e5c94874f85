import { previewLink } from '@/lib/billing/links/link-import';
import { beforeEach, describe, expect, it } from 'vitest';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { assign } from '@/lib/billing/catalogue/edits';
import { explain } from '@/lib/billing/entitlement/explain';
import { createGrant, previewRevocation, revokeGrant } from '@/lib/billing/grants/grants';
import { replayNewlyMapped } from '@/lib/billing/ingest/retry';
import { changeLink, setLink, setPaymentLink } from '@/lib/billing/links/links';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { currentRules } from '@/lib/billing/rules';
import { formatDay } from '@/lib/core/day';
import { readAsOf } from '@/lib/operations/desk/as-of';
import { paidElsewhere } from '@/lib/operations/desk/elsewhere';
import { suggestGrant } from '@/lib/operations/desk/grant-suggestion';
import { readHeadline } from '@/lib/operations/desk/headline';
import { listCustomers } from '@/lib/operations/desk/lists';
import { readSubject } from '@/lib/operations/desk/subject';
import { fetchSubscription } from '@/lib/operations/reconcile/fetch';
import { DAY, fromNow, now } from '@/lib/platform/time';
import { setClocks } from '../support/clock';
import {
  ADMIN,
  api,
  ask,
  bought,
  deliver,
  flush,
  flushOnTime,
  paddle,
  reconciled,
  seller,
  sql,
  standIn,
  tokenFor,
  withOarlock,
} from '../support/oarlock';
import { PADDLE_KEY } from '../support/seller';

withOarlock();
beforeEach(() => changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases }));

const read = (subject) => readSubject('production', subject);
const momentsOf = async (subject) => (await read(subject)).timeline.moments.filter(({ minor }) => !minor).reverse();
const titlesOf = async (subject) => (await momentsOf(subject)).map(({ title }) => title.replace(/(,| EUR|:).*/, ''));
const linked = async (account, resource?, options?) =>
  bought({ customData: await tokenFor(account, resource), ...options });
const to = (account) => ({ account, resource: null });
const GRANT = { plan: 'listing', note: 'Sorry', ends_at: null };

describe('a customer', () => {
  it('has everything of the accounts that they pay for, and nothing of any other', async () => {
    const { id, customer } = await linked('ada', 'shop');
    paddle.end(seller.tick(), id);
    await linked('stranger');
    const grant = await createGrant(ADMIN, { ...GRANT, account: 'ada' });
    await createGrant(ADMIN, { ...GRANT, account: 'stranger' });
    expect(await read({ customer_id: customer })).toMatchObject({
      grants: [{ id: grant.id }],
      subscriptions: [{ view: { id } }],
      questions: [{ account: 'ada' }, { account: 'ada', resource: 'shop' }, { customer_id: customer }],
    });
    expect(await titlesOf({ customer_id: customer })).toContain('Access granted by admin@example.com');
    const colleague = await linked('ada', 'cafe');
    expect((await read({ customer_id: customer })).subscriptions.map(({ view }) => view.id)).toEqual([
      colleague.id,
      id,
    ]);
  });

  it('keeps a grant that was made on their page to an account that nothing else links them to', async () => {
    const { customer } = await bought();
    const { id } = await createGrant(ADMIN, { ...GRANT, account: 'typed', payer_id: customer });
    expect(await read({ customer_id: customer })).toMatchObject({
      grants: [{ id }],
      questions: [{ customer_id: customer }],
    });
    expect(await ask({ account: 'typed' })).toMatchObject({ entitled: true, subscriptions: [] });
    for (const field of ['payer_id', 'customer_id'])
      expect(
        (await api('/grants', { method: 'POST', body: { ...GRANT, account: 'a', [field]: customer } })).status,
      ).toBe(400);
  });

  it('is suggested a grant for what has lapsed, not for what still works', async () => {
    const { id, customer } = await linked('ada', 'shop', { price: seller.slot, quantity: 2 });
    paddle.end(seller.tick(), id);
    await linked('ada', 'cafe', { customer });
    const suggested = async (subject, shown?) => {
      const details = await read(subject);
      return suggestGrant(shown ?? details.questions[0], details);
    };
    const lapsed = { account: 'ada', resource: 'shop', plan: 'slot', quantity: 2 };
    for (const subject of [{ customer_id: customer }, { subscription_id: id }])
      expect(await suggested(subject)).toMatchObject({ ...lapsed, customer_id: customer });
    expect(await suggested({ account: 'ada' }, { account: 'ada', resource: 'cafe' })).toMatchObject({
      resource: 'cafe',
      plan: 'listing',
    });
    await linked('ada', 'mill', { customer, price: seller.legacy });
    expect(await suggested({ account: 'ada' })).toMatchObject({ resource: 'mill', plan: undefined });
  });
});

describe('someone who holds several things', () => {
  const topOf = async (subject) => (await read(subject)).timeline.moments.find(({ question }) => question);
  const headlineOf = async (subject, at?) => readHeadline('production', await read(subject), {}, at);

  it('is not told that access ended when a grant does', async () => {
    const { id, customer } = await linked('ada');
    await revokeGrant(ADMIN, (await createGrant(ADMIN, { ...GRANT, account: 'ada' })).id);
    for (const subject of [{ account: 'ada' }, { customer_id: customer }, { subscription_id: id }])
      expect(await topOf(subject)).toMatchObject({
        title: 'A grant of listing was revoked',
        details: ['Access goes on', 'A subscription to listing is active', 'The quantity of listing went from 2 to 1'],
      });
    const ends_at = fromNow(DAY);
    await createGrant(ADMIN, { ...GRANT, plan: 'slot', account: 'ada', ends_at });
    await setClocks(2 * DAY);
    expect(await topOf({ account: 'ada' })).toMatchObject({
      at: ends_at,
      title: 'Access reduced',
      details: ['A grant of slot ran out', 'Lost plan slot, feature featured'],
    });
  });

  it('is previewed by the account’s own payer, once, with the quantity that would fall', async () => {
    const [ada, bo] = [await linked('ada'), await linked('bo', undefined, { price: seller.slot })];
    expect((await previewLink('production', bo.id, to('bo'), to('ada'))).named).toMatchObject([
      { account: 'ada', customer_id: ada.customer },
      { account: 'bo', customer_id: bo.customer },
    ]);
    const grant = await createGrant(ADMIN, { ...GRANT, account: 'ada' });
    expect(await previewRevocation('production', grant.id)).toMatchObject({
      losing: 0,
      limits: [{ name: 'listing', from: 2, to: 1, ofPlan: true }],
    });
    const customData = await tokenFor('ada');
    const [, pass] = [1, 2].map(() => seller.buyOnce([seller.pass], { customer: ada.customer, customData }));
    await flush();
    expect(await previewLink('production', pass.id, to('ada'), null)).toMatchObject({ losing: 1 });
  });

  it('is not said to be refused a plan that a grant gives over an unmapped price', async () => {
    await linked('ada', undefined, { price: seller.legacy });
    const sentence = async () => explain({ account: 'ada' }, await ask({ account: 'ada' }));
    expect(await sentence()).toContain('is told no');
    await createGrant(ADMIN, { ...GRANT, account: 'ada' });
    expect(await sentence()).toBe(
      'A subscription is active, but its price is in no plan. A grant gives listing for ever.',
    );
  });

  it('has a line for a price that was mapped, as the catalogue’s doing even if the replay comes first', async () => {
    await linked('ada', undefined, { price: seller.legacy });
    const { cursor } = (await api('/changes')).body;
    const mapped = assign('price', seller.legacy.id, 'listing')((await currentRules('production')).catalogue);
    await sql(
      `UPDATE environments SET catalogue = $1, rules_revision = 'saved', republish_cause = 'catalogue' WHERE environment = 'production'`,
      [mapped],
    );
    await replayNewlyMapped('production');
    expect((await api(`/changes?after=${cursor}`)).body.changes).toMatchObject([{ cause: 'catalogue' }]);
    expect(await topOf({ account: 'ada' })).toMatchObject({
      title: 'Access extended',
      details: ['The catalogue changed', 'A subscription now gives listing', 'Gained plan listing, feature directory'],
    });
  });

  it('is listed with what their account has, through a grant or another email', async () => {
    const [granted, other] = [await linked('ada'), await linked('bo')];
    for (const { id } of [granted, other]) paddle.end(seller.tick(), id);
    await createGrant(ADMIN, { ...GRANT, account: 'ada' });
    await linked('bo');
    const { rows } = await listCustomers('production', {}, undefined, 10);
    expect(rows.map(({ entitled, asked_by_account }) => `${asked_by_account} ${entitled}`)).toEqual([
      'bo true',
      'bo true',
      'ada true',
    ]);
  });

  it('is asked about, as of a past day, by the account of that day', async () => {
    const { id, customer } = await linked('first');
    await setClocks(2 * DAY);
    await setLink(ADMIN, id, to('second'));
    for (const subject of [{ customer_id: customer }, { subscription_id: id }])
      expect(await headlineOf(subject, fromNow(-DAY))).toMatchObject({
        question: { account: 'first' },
        title: 'Entitled to listing',
      });
  });

  it('is told both when a late event happened and when the site heard of it', async () => {
    const { id } = await linked('ada');
    const happened = fromNow(DAY);
    paddle.end(happened.getTime(), id);
    await setClocks(4 * DAY);
    for (const event of paddle.takeEvents()) await deliver(event, { at: now().getTime() });
    const line = await topOf({ account: 'ada' });
    expect([line.title, formatDay(line.happenedAt), formatDay(line.at)]).toEqual([
      'Access ended',
      formatDay(happened),
      formatDay(now()),
    ]);
    expect(await headlineOf({ account: 'ada' }, fromNow(-DAY))).toMatchObject({
      title: 'Entitled to listing',
      untold: [line],
    });
  });

  it('never takes on a stranger through a grant to a mistyped account', async () => {
    const { id, customer } = await bought();
    await linked('stranger');
    const grant = await createGrant(ADMIN, { ...GRANT, account: 'stranger', payer_id: customer });
    expect((await read({ subscription_id: id })).grants).toMatchObject([{ id: grant.id }]);
    await revokeGrant(ADMIN, grant.id);
    const details = await read({ customer_id: customer });
    expect(details).toMatchObject({ subscriptions: [{ view: { id } }], grants: [{ id: grant.id }] });
    expect([...details.customers.keys()]).toEqual([customer]);
    expect(suggestGrant(details.questions[0], details)).toMatchObject({ account: undefined, accounts: [] });
  });

  it('is pointed to a dearer plan under another email, until that is linked', async () => {
    const { customer } = await linked('kim', undefined, { name: 'Kim Lee' });
    const other = await bought({ name: 'Kim Lee', price: seller.slot });
    async function hints() {
      const details = await read({ customer_id: customer });
      return paidElsewhere('production', details.customers.get(customer), details);
    }
    expect(await hints()).toMatchObject([{ id: other.customer, gains: ['plan slot', 'feature featured'] }]);
    await setLink(ADMIN, other.id, to('kim'));
    expect(await hints()).toEqual([]);
  });
});

describe('a moved link', () => {
  it('is not changed by someone whose page showed the old one', async () => {
    const ids = [(await linked('a')).id, seller.buyOnce(undefined, { customData: await tokenFor('a') }).id];
    await flush();
    for (const id of ids) {
      await changeLink(ADMIN, id, to('a'), to('b'));
      await expect(changeLink(ADMIN, id, to('a'), null)).rejects.toThrow('linked to account b since');
    }
    expect(await ask({ account: 'b' })).toMatchObject({ subscriptions: [{}], purchases: [{}] });
  });

  const [MOVED, LINKED] = ['Moved from account first to account second', 'Linked by admin@example.com'];
  const PURCHASED = ['Subscription active', 'Access began', 'Purchased'];

  it('leaves each account its own history of a subscription', async () => {
    const { id, customer } = await linked('first');
    const before = now();
    await setLink(ADMIN, id, to('second'));
    await setClocks(DAY);
    paddle.end(now().getTime(), id);
    for (const event of paddle.takeEvents()) await deliver(event, { at: now().getTime() });

    expect((await titlesOf({ account: 'first' })).sort()).toEqual([...PURCHASED, MOVED, 'Access ended', LINKED].sort());
    const second = await momentsOf({ account: 'second' });
    expect(second.map(({ title }) => title).sort()).toEqual(
      [MOVED, 'Access began', LINKED, 'Canceled', 'Access ended'].sort(),
    );
    expect(second[0].at.getTime()).toBeGreaterThan(before.getTime() - 1000);
    expect(await read({ account: 'first' })).toMatchObject({ subscriptions: [], former: [{ id, account: 'second' }] });
    expect((await titlesOf({ customer_id: customer })).filter((title) => /^(Access|Moved)/.test(title))).toEqual([
      'Access began',
      MOVED,
      'Access ended',
      'Access began',
      'Access ended',
    ]);
  });

  it('does so when a token moves it, and when it comes back', async () => {
    const { id } = seller.buy({ customData: await tokenFor('first') });
    await flushOnTime();
    for (const account of ['second', 'first']) {
      paddle.change(seller.tick(DAY), id, { custom_data: await tokenFor(account) });
      paddle[account === 'second' ? 'scheduleCancel' : 'withdraw'](seller.tick(DAY), id);
      await flushOnTime();
    }
    const BACK = 'Moved from account second to account first';
    expect(await titlesOf({ account: 'first' })).toEqual([
      'Subscription active',
      'Purchased',
      'Access began',
      MOVED,
      'Access ended',
      BACK,
      'Access began',
      'Cancellation withdrawn',
    ]);
    expect(await titlesOf({ account: 'second' })).toEqual([
      MOVED,
      'Access began',
      expect.stringContaining('Cancellation scheduled'),
      BACK,
      'Access ended',
    ]);
  });

  it('names the other account when it was unlinked in between', async () => {
    const { id } = await linked('first');
    await setLink(ADMIN, id, null);
    expect((await read({ account: 'first' })).former).toMatchObject([{ id, account: null }]);
    await setClocks(DAY);
    await setLink(ADMIN, id, to('second'));
    expect((await titlesOf({ account: 'first' })).sort()).toEqual(
      [...PURCHASED, 'Access ended', 'Unlinked by admin@example.com', MOVED].sort(),
    );
    const second = await titlesOf({ account: 'second' });
    expect(second.filter((title) => !title.includes(' by '))).toEqual([MOVED, 'Access began']);
  });

  it('tells a payment’s move once, and leaves the payment with the first account', async () => {
    const { id } = seller.buyOnce([seller.lifetime, seller.pass], { customData: await tokenFor('first') });
    await flush();
    await setPaymentLink(ADMIN, id, to('second'));
    expect((await titlesOf({ account: 'first' })).sort()).toEqual(
      ['Paid', 'Access began', MOVED, 'Access ended', LINKED].sort(),
    );
    expect((await titlesOf({ account: 'second' })).sort()).toEqual([MOVED, 'Access began', LINKED].sort());
  });

  it('invents no beginning for a holding whose first changes are too old to read', async () => {
    const { id } = await linked('first');
    await sql(
      `INSERT INTO changes (environment, version, follows, subject_id, account, view, cause, at)
      SELECT environment, version - n, version - n - 1, subject_id, account, view, cause, at FROM changes, generate_series(1, 5001) n WHERE subject_id = $1`,
      [id],
    );
    const { moments, cutAt } = (await read({ account: 'first' })).timeline;
    expect([moments, cutAt]).toEqual([[], expect.any(Date)]);
  });
});

describe('“another is still billing”', () => {
  async function hinted({ resource = 'shop', price = seller.listing, cancel = 'end', cameBack = false }) {
    const { id, customer } = await linked('ada', 'shop');
    if (cameBack) paddle[cancel](seller.tick(), id);
    const other = await linked('ada', resource, { customer, price });
    if (!cameBack) paddle[cancel](seller.tick(), id);
    await flush();
    return (await read({ customer_id: customer })).stillBilling.map((view) => view.id === other.id);
  }

  it.each(['end', 'scheduleCancel'])('is said of a second subscription to the same thing, after %s', async (cancel) =>
    expect(await hinted({ cancel })).toEqual([true]),
  );
  it('is not said of another plan', async () => expect(await hinted({ price: seller.slot })).toEqual([]));
  it('is not said of another resource', async () => expect(await hinted({ resource: 'cafe' })).toEqual([]));
  it('is not said to someone who came back', async () => expect(await hinted({ cameBack: true })).toEqual([]));

  it('is not said to another payer of the account, who canceled nothing', async () => {
    const [ada, bo] = [await linked('team', 'shop'), await linked('team', 'shop')];
    paddle.end(seller.tick(), ada.id);
    await flush();
    const hints = async (subject) => (await read(subject)).stillBilling.map(({ id }) => id);
    expect(await hints({ customer_id: bo.customer })).toEqual([]);
    for (const subject of [{ customer_id: ada.customer }, { account: 'team' }])
      expect(await hints(subject)).toEqual([bo.id]);
  });

  it('is not said where an import leaves the order unknown', async () => {
    const { id, customer } = seller.buy();
    paddle.end(seller.tick(), id);
    seller.buy({ customer });
    paddle.events.length = 0;
    await reconciled();
    expect((await read({ customer_id: customer })).stillBilling).toEqual([]);
  });
});

it('reads “as of” a day alone as the end of that day, and answers for now otherwise', () => {
  expect(readAsOf('2024-02-29')).toEqual({ at: new Date('2024-02-29T23:59:59.999Z') });
  expect(readAsOf('2024-02-29T08:30')).toEqual({ at: new Date('2024-02-29T08:30:00Z') });
  for (const text of [fromNow(DAY).toISOString().slice(0, 10), '0002-01-01', 'T08:30', '2023-02-30', 'soon'])
    expect(readAsOf(text)).toEqual({ at: null, note: expect.stringContaining('the answer now') });
});

it('gives up a fetch that Paddle does not answer', async () => {
  const { id } = await bought();
  await setPaddleKey(ADMIN, PADDLE_KEY);
  standIn.intercept = () => new Promise(() => undefined);
  await expect(fetchSubscription(ADMIN, id)).rejects.toThrow('Paddle gave no answer within 5 seconds');
});

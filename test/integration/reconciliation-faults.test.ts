import { describe, expect, it } from 'vitest';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { scheduleRuns } from '@/lib/operations/reconcile/schedule';
import { paddleError } from '@/lib/simulator/stand-in/api';
import {
  ADMIN,
  api,
  ask,
  dump,
  flush,
  paddle,
  reconciled,
  seller,
  sql,
  standIn,
  withOarlock,
} from '../support/oarlock';
import { startReceiver } from '../support/receiver';
import { newSeller, PADDLE_KEY } from '../support/seller';

withOarlock();

/** What has happened is now older than the 90 days that Paddle keeps its events. */
function forgetEvents() {
  paddle.events.length = 0;
  paddle.takeEvents();
}
const buyMany = (count) => Array.from({ length: count }, () => seller.buy().id);
const requestsFor = (resource) => standIn.requests.filter(({ pathname }) => pathname === `/${resource}`);
const status = async () => (await api('/status')).body;

describe('when Paddle is difficult', () => {
  it('waits out Retry-After, and retries an error', async () => {
    seller.buy();
    const replies = [paddleError(429, 'too_many_requests', { 'retry-after': '2' }), paddleError(502, 'bad_gateway')];
    let refusedUntil;
    standIn.intercept = () => {
      if (Date.now() < refusedUntil) return paddleError(403, 'invalid_token');
      refusedUntil ??= Date.now() + 1900;
      return replies.shift();
    };
    expect((await reconciled('catch_up')).result).toBe('healed');
  });

  it('never looks clean after stopping halfway, and carries on from there', async () => {
    const ids = buyMany(450);
    forgetEvents();
    standIn.intercept = (url) =>
      url.pathname === '/subscriptions' && url.searchParams.has('after')
        ? { status: 200, body: 'maintenance' }
        : undefined;
    expect((await reconciled()).result).toBe('incomplete');
    standIn.intercept = undefined;
    expect((await reconciled('catch_up')).result).toBe('clean');
    expect(await status()).toMatchObject({ ok: false, last_reconciliation: { result: 'incomplete' } });

    standIn.requests = [];
    expect((await reconciled()).report).toMatchObject({ added: 250, compared: 450 });
    expect(requestsFor('subscriptions')[0].searchParams.get('after')).toBe(ids[199]);
    expect((await status()).ok).toBe(true);
  });

  it('is incomplete over a row that it cannot read', async () => {
    paddle.change(seller.tick(), seller.buy().id, { status: 'frozen' }, []);
    expect(await reconciled()).toMatchObject({
      result: 'incomplete',
      reason: expect.stringMatching(/^1 row could not be reconciled.*sub_\w+: Paddle’s answer cannot be read.*frozen/),
    });
  });

  it('names an expired key, the other environment’s key and a missing permission', async () => {
    await expect(setPaddleKey(ADMIN, 'pdl_sdbx_apikey_made_up')).rejects.toThrow('That is a sandbox key');
    await setPaddleKey(ADMIN, 'pdl_live_apikey_made_up', new Date('2025-05-03'));
    expect(await reconciled()).toMatchObject({
      result: 'not_checked',
      reason: expect.stringContaining('expired on 3 May 2025'),
    });

    await setPaddleKey(ADMIN, PADDLE_KEY);
    standIn.forbidden.add('events');
    seller.buy();
    expect(await reconciled()).toMatchObject({
      result: 'incomplete',
      reason: expect.stringMatching(
        /^The Paddle API key lacks the notification.read permission. Paddle’s error: forbidden, request [\w-]{36}, “forbidden”.$/,
      ),
      report: { added: 1 },
    });
  });

  it('sends the key to no other host, by a redirect or by `next`', async () => {
    const other = await startReceiver();
    standIn.intercept = (url) =>
      url.searchParams.has('after')
        ? { status: 307, headers: { location: other.url } }
        : { status: 200, body: { data: [{ id: 'x' }], meta: { pagination: { has_more: true, next: other.url } } } };
    expect((await reconciled('catch_up')).result).toBe('incomplete');
    expect(other.requests).toEqual([]);
    other.stop();
  });
});

describe('with another account’s key', () => {
  const OTHER_KEY = 'pdl_live_apikey_01otherotherotherotherothe_made-up';
  const sellOnce = () => api('/catalogue', { method: 'PUT', body: seller.catalogueWithPurchases });
  const times = (count, make) => Array.from({ length: count }, () => make());
  const reasonOf = async ({ customer }) => (await ask({ customer_id: customer })).reason;
  const mirror = () => dump(['subscriptions', 'payments', 'customers', 'events', 'findings', 'changes']);
  const REFUSED = { result: 'not_checked', reason: expect.stringContaining('another account’s') };

  /** Its records are all newer than the seller's. */
  async function saveOtherKey() {
    const other = newSeller(2);
    other.tick(3_600_000);
    standIn.accounts.set(OTHER_KEY, other.paddle);
    await setPaddleKey(ADMIN, OTHER_KEY);
    return other;
  }

  it.each([
    ['delivered', 30, 12],
    ['delivered', 1, 1],
    ['imported', 30, 12],
  ])('refuses to force a seller who has only %s purchases: %i paid and %i refunded', async (source, paid, refunded) => {
    await sellOnce();
    const bought = times(paid + refunded, seller.buyOnce);
    for (const { id } of bought.slice(paid)) paddle.refund(seller.tick(), id);
    if (source === 'delivered') await flush();
    else {
      forgetEvents();
      await reconciled();
    }
    const before = await mirror();
    (await saveOtherKey()).buyOnce();
    for (const kind of ['force_preview', 'force']) expect(await reconciled(kind)).toMatchObject(REFUSED);
    expect(await mirror()).toEqual(before);
    expect([await reasonOf(bought[0]), await reasonOf(bought.at(-1))]).toEqual(['purchase', 'refunded']);
  });

  it('refuses to force while the purchases are in no plan, since a later plan would need them', async () => {
    const [buyer] = times(12, seller.buyOnce);
    await flush();
    await saveOtherKey();
    expect(await reconciled('force')).toMatchObject(REFUSED);
    await sellOnce();
    expect(await reasonOf(buyer)).toBe('purchase');
  });

  it('refuses to force a small seller after that key has imported its own account', async () => {
    await sellOnce();
    const buyer = seller.buyOnce();
    await flush();
    times(3, (await saveOtherKey()).buyOnce);
    await reconciled();
    expect(await reconciled('force')).toMatchObject(REFUSED);
    expect(await reasonOf(buyer)).toBe('purchase');
  });

  it('imports nothing when deliveries show whose the mirror is, until that account delivers too', async () => {
    buyMany(10);
    await flush();
    const before = await mirror();
    const other = await saveOtherKey();
    other.buy();
    for (const kind of ['catch_up', 'full']) expect(await reconciled(kind)).toMatchObject(REFUSED);
    expect(await mirror()).toEqual(before);

    await flush(other.paddle.takeEvents());
    expect((await reconciled('catch_up')).result).toBe('clean');
  });

  it('imports nothing with one that may not read payments, either', async () => {
    await sellOnce();
    times(10, () => [seller.buy(), seller.buyOnce()]);
    await flush();
    const before = await mirror();
    (await saveOtherKey()).buy();
    standIn.forbidden.add('transactions');
    expect(await reconciled()).toMatchObject(REFUSED);
    expect(await mirror()).toEqual(before);
  });

  it('reads the right account from its start, without waiting for the night', async () => {
    await sellOnce();
    const old = times(70, seller.buyOnce);
    for (const { id } of old) paddle.transactions.get(id).updated_at = '2025-01-01T00:00:00Z';
    forgetEvents();
    seller.buy();
    times(40, (await saveOtherKey()).buy);
    await reconciled();

    await setPaddleKey(ADMIN, PADDLE_KEY);
    await sql(`UPDATE environments SET paddle_key_saved_at = now() - interval '6 minutes'`);
    await scheduleRuns('production');
    expect(await sql(`DELETE FROM runs WHERE state = 'queued' RETURNING kind`)).toEqual([{ kind: 'full' }]);
    expect((await reconciled()).report.fetched).toBe(paddle.events.length);
    expect(await sql('SELECT FROM purchases')).toHaveLength(70);
  });

  it('keeps nothing of where a run got to, even if the key is replaced while it runs', async () => {
    seller.buy();
    const other = await saveOtherKey();
    times(210, other.buy);
    other.paddle.events.length = 150;
    standIn.intercept = async ({ pathname, searchParams }) => {
      if (pathname === '/events') await setPaddleKey(ADMIN, PADDLE_KEY);
      return pathname === '/subscriptions' && searchParams.has('after') ? paddleError(403, 'invalid_token') : undefined;
    };
    expect((await reconciled()).report.checkpoint).toMatch(/^sub_/);
    Object.assign(standIn, { intercept: undefined, requests: [] });
    await reconciled();
    for (const list of ['events', 'subscriptions']) expect(requestsFor(list)[0].searchParams.get('after')).toBeNull();
  });

  it('reads everything again once, after an upgrade from positions that name no key', async () => {
    await sellOnce();
    await reconciled();
    const buyer = seller.buyOnce();
    forgetEvents();
    await sql(`UPDATE environments SET positions_key = NULL, paddle_key_saved_at = now() - interval '1 day';
      UPDATE runs SET report = report - 'key'`);
    await scheduleRuns('production');
    expect(await sql(`DELETE FROM runs WHERE state = 'queued' RETURNING kind`)).toEqual([{ kind: 'full' }]);
    await reconciled();
    expect(await reasonOf(buyer)).toBe('purchase');
  });

  it('gives back the purchases and refunds that a forced resync wrongly ended', async () => {
    await sellOnce();
    const [known, paid, refunded] = times(3, seller.buyOnce);
    paddle.refund(seller.tick(), refunded.id);
    await flush();
    const other = await saveOtherKey();
    other.paddle.transactions.set(known.id, paddle.transactions.get(known.id));
    await reconciled('force');
    expect([await reasonOf(paid), await reasonOf(refunded)]).toEqual(['canceled', 'canceled']);
    await setPaddleKey(ADMIN, PADDLE_KEY);
    expect((await reconciled()).result).toBe('healed');
    expect([await reasonOf(paid), await reasonOf(refunded)]).toEqual(['purchase', 'refunded']);
  });

  it('reports what it imported at every run, until a forced resync with the right key ends that', async () => {
    await sellOnce();
    const buyer = seller.buyOnce();
    await flush();
    const other = await saveOtherKey();
    const strangers = [...times(12, () => other.buyOnce([seller.lifetime])), other.buy()];
    await reconciled();
    await setPaddleKey(ADMIN, PADDLE_KEY);
    for (let run = 0; run < 2; run += 1)
      expect(await reconciled()).toMatchObject({ result: 'incomplete', report: { differing: 13 } });

    expect((await reconciled('force')).result).toBe('healed');
    expect(new Set(await Promise.all(strangers.map(reasonOf)))).toEqual(new Set(['canceled']));
    expect(await reasonOf(buyer)).toBe('purchase');
    expect(await sql('SELECT FROM findings')).toEqual([]);
    expect((await reconciled()).result).toBe('clean');
  });
});

it('asks by id before it undoes a refund or ends a purchase that a list left out', async () => {
  await api('/catalogue', { method: 'PUT', body: seller.catalogueWithPurchases });
  const [paid, refunded] = [seller.buyOnce(), seller.buyOnce()];
  paddle.refund(seller.tick(), refunded.id);
  await flush();
  standIn.intercept = ({ searchParams }) =>
    searchParams.has('id') ? undefined : { status: 200, body: { data: [], meta: { pagination: { has_more: false } } } };
  expect((await reconciled('force')).result).toBe('clean');
  expect((await ask({ customer_id: paid.customer })).reason).toBe('purchase');
  expect((await ask({ customer_id: refunded.customer })).reason).toBe('refunded');
});

import { describe, expect, it } from 'vitest';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { paddleError } from '@/lib/simulator/stand-in/api';
import { ADMIN, api, paddle, reconciled, seller, standIn, withOarlock } from '../support/oarlock';
import { startReceiver } from '../support/receiver';
import { PADDLE_KEY } from '../support/seller';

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

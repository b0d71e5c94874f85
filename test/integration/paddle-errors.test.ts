import { beforeEach, expect, it, vi } from 'vitest';
import { paddleAccess, setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { checkAndSetPaddleKey } from '@/lib/operations/connect/save-key';
import { checkDestination } from '@/lib/operations/reconcile/destination-check';
import { fetchSubscription } from '@/lib/operations/reconcile/fetch';
import { executeQueuedRuns, queueRun } from '@/lib/operations/reconcile/runner';
import { WANTED_EVENTS } from '@/lib/paddle/event-types';
import { log } from '@/lib/platform/log';
import { paddleError } from '@/lib/simulator/stand-in/api';
import { ADMIN, api, bought, reconciled, seller, sql, standIn, withOarlock } from '../support/oarlock';
import { PADDLE_KEY } from '../support/seller';

withOarlock();
beforeEach(() => setPaddleKey(ADMIN, PADDLE_KEY));

function answerWith(status, error, headers?) {
  standIn.intercept = () => ({ status, headers, body: { error, meta: { request_id: 'b15ec92e-8688' } } });
}

it('keeps the code, the detail and the request id wherever it shows or logs an error', async () => {
  const { id, customer } = await bought();
  answerWith(403, { code: 'invalid_token', detail: 'Invalid or revoked API key.' });
  const warn = vi.spyOn(log(), 'warn');
  await queueRun(ADMIN, 'full');
  await executeQueuedRuns('production');
  const messageOf = (error) => error.message;
  for (const told of [
    warn.mock.calls[0][0].reason,
    (await api('/status')).body.problems.find(({ code }) => code === 'reconciliation_incomplete').message,
    (await api('/portal-sessions', { method: 'POST', body: { customer_id: customer } })).body.error.message,
    (await checkDestination(await paddleAccess('production'))).unchecked,
    await fetchSubscription(ADMIN, id).catch(messageOf),
    await checkAndSetPaddleKey(ADMIN, PADDLE_KEY).catch(messageOf),
  ])
    expect(told).toContain('Paddle’s error: invalid_token, request b15ec92e-8688, “Invalid or revoked API key.”');
});

it('keeps Paddle’s error when a fetch runs out of time between retries', async () => {
  const { id } = await bought();
  answerWith(503, { code: 'service_unavailable' }, { 'retry-after': '60' });
  await expect(fetchSubscription(ADMIN, id)).rejects.toThrow('service_unavailable, request b15ec92e-8688.');
});

it('stores any detail as one short line, with the fields at fault and without the key', async () => {
  const errors = [{ field: 'after', message: 'x'.repeat(100_000) }];
  answerWith(400, { code: 'invalid_field', detail: `Bad\0\nBearer ${PADDLE_KEY}`, errors });
  expect((await reconciled('catch_up')).reason).toMatch(/, “Bad\uFFFD Bearer \[key] after: x{200,250}”\.$/);
});

it.each([
  [{ status: 403, html: '<h1>Sorry, you have been blocked</h1>' }, 'answered 403, but not by Paddle’s API. A firewall'],
  [{ status: 401, body: { error: 'Sign in to the network' } }, 'answered 401, but not by Paddle’s API. A firewall'],
  [paddleError(403, 'paddle_billing_not_enabled'), 'Paddle’s error: paddle_billing_not_enabled'],
])('does not blame the key for another refusal: %#', async (reply, words) => {
  standIn.intercept = () => reply;
  const { result, reason } = await reconciled();
  expect([result, reason]).toEqual(['not_checked', expect.stringContaining(words)]);
  expect(reason).not.toMatch(/key|expired/);
});

it('waits out a 429 that is a page with no Retry-After, for longer than it would an outage', async () => {
  seller.buy();
  const replies = Array(5).fill({ status: 429, html: '<h1>You are being rate limited</h1>' });
  standIn.intercept = () => replies.shift();
  expect((await reconciled('catch_up')).result).toBe('healed');
});

it('gives up on an outage after four retries', async () => {
  standIn.intercept = () => ({ status: 503, html: 'Back soon', headers: { 'retry-after': '0' } });
  expect((await reconciled('catch_up')).result).toBe('not_checked');
  expect(standIn.requests).toHaveLength(5);
});

it.each([
  [429, 'too many requests'],
  [408, 'is failing'],
  [522, 'is failing'],
])('does not blame a firewall for a page with status %i', async (status, words) => {
  standIn.intercept = () => ({ status, html: '<h1>Error</h1>' });
  const { message } = await checkAndSetPaddleKey(ADMIN, PADDLE_KEY);
  expect(message).toContain(words);
  expect(message).not.toContain('firewall');
});

it('retries every 5xx', async () => {
  seller.buy();
  const replies = [paddleError(501, 'not_implemented'), { status: 520, html: 'Unknown error' }, { status: 599 }];
  standIn.intercept = () => replies.shift();
  expect((await reconciled('catch_up')).result).toBe('healed');
});

it('asks the event list for only the types that it uses, and takes no others if it is given them', async () => {
  await reconciled('catch_up');
  expect(standIn.requests[0].searchParams.get('event_type').split(',')).toEqual(WANTED_EVENTS);
  const data = [seller.event(seller.buy().id, {}, { event_type: 'payout.paid' })];
  standIn.intercept = () => ({ status: 200, body: { data, meta: { pagination: { has_more: false } } } });
  expect((await reconciled('catch_up')).result).toBe('clean');
  expect(await sql('SELECT FROM events')).toEqual([]);
});

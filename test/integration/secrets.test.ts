import { beforeEach, describe, expect, it } from 'vitest';
import { addDestination, listDestinations, revokeDestination } from '@/lib/admin/settings/destinations';
import { setRetention, settingsOf, setTolerance } from '@/lib/admin/settings/environment-settings';
import { checkAndSetPaddleKey } from '@/lib/operations/connect/save-key';
import { credentials, forgetCredentials } from '@/lib/admin/settings/credentials';
import { resetSecret } from '@/lib/admin/settings/root-secret';
import { listRejections, saveRejections } from '@/lib/billing/journal/rejections';
import { applyRetention } from '@/lib/operations/privacy/retention';
import { DAY, fromNow } from '@/lib/platform/time';
import { bulkDone } from '../support/bulk';
import { ADMIN, deliver, flush, seller, sql, standIn, withOarlock } from '../support/oarlock';
import { newSeller, PADDLE_KEY, SECRETS } from '../support/seller';

withOarlock();

const anEvent = () => seller.event(seller.buy().id);

describe('a revoked secret', () => {
  it('is rejected as revoked, and cannot be added back in either environment', async () => {
    await addDestination(ADMIN, 'New', 'pdl_ntfset_new');
    expect(await revokeDestination(ADMIN, 'Paddle')).toEqual({ names: ['Paddle'], last: false });
    expect((await deliver(anEvent())).status).toBe(401);
    await saveRejections();
    expect(await listRejections('production')).toMatchObject([
      { reason: 'revoked_secret', detail: expect.stringMatching(/“Paddle”.*revoked. Delete that destination/) },
    ]);
    for (const environment of ['production', 'sandbox'])
      await expect(addDestination({ ...ADMIN, environment }, 'Again', SECRETS.production)).rejects.toMatchObject({
        field: 'secret',
        message: expect.stringContaining('was revoked'),
      });
  });

  it('is refused under every name that 0.1.0 saved it with', async () => {
    await sql(`INSERT INTO destinations (id, environment, name, secret)
      SELECT 'dst_twin', environment, 'Twin', secret FROM destinations WHERE environment = 'production'`);
    expect(await revokeDestination(ADMIN, 'Twin')).toEqual({ names: ['Twin', 'Paddle'], last: true });
    expect((await deliver(anEvent())).status).toBe(503);
  });

  it('goes with the rest when OARLOCK_SECRET is lost', async () => {
    await revokeDestination(ADMIN, 'Paddle');
    await sql(`UPDATE installation SET secret_check = 'another'; UPDATE destinations SET secret = 'unreadable'`);
    forgetCredentials();
    await resetSecret('test');
    expect(await credentials()).toMatchObject({ secretMatches: true, destinations: [], revoked: [] });
  });
});

describe('what a destination verified', () => {
  const itsFilter = async () => ({ destination: (await listDestinations('production'))[0].id });

  it('outlives retention, which drops only the repeats', async () => {
    seller.buy();
    const events = await flush();
    await flush(events);
    await setRetention(ADMIN, '1');
    await applyRetention('production', fromNow(2 * DAY));
    expect(await sql('SELECT FROM payloads')).toEqual([]);
    expect(await sql(`SELECT FROM deliveries WHERE outcome = 'duplicate'`)).toHaveLength(1);
    expect((await bulkDone('void', await itsFilter())).outcomes).toEqual({ voided: 4 });
  });
});

describe('saving a Paddle key', () => {
  const savedKey = async () => (await settingsOf('production')).paddle_key;

  it('keeps the old key when Paddle refuses the new one', async () => {
    expect(await checkAndSetPaddleKey(ADMIN, PADDLE_KEY, '2999-01-01')).toBeNull();
    const before = await savedKey();
    await expect(checkAndSetPaddleKey(ADMIN, `${PADDLE_KEY}x`)).rejects.toMatchObject({
      field: 'key',
      message: expect.stringContaining('Paddle refused'),
    });
    expect(await savedKey()).toBe(before);
  });

  describe('once ten subscriptions were delivered', () => {
    const OTHER_KEY = 'pdl_live_apikey_01otherotherotherotherothe_made-up';
    let other;
    beforeEach(async () => {
      for (let count = 0; count < 10; count += 1) seller.buy();
      await flush();
      other = newSeller(2);
      other.tick(DAY);
      standIn.accounts.set(OTHER_KEY, other.paddle);
    });

    it('keeps the old key when the new one is another account’s, until that account delivers', async () => {
      await checkAndSetPaddleKey(ADMIN, PADDLE_KEY);
      const before = await savedKey();
      await expect(checkAndSetPaddleKey(ADMIN, OTHER_KEY)).rejects.toMatchObject({
        field: 'key',
        message: expect.stringContaining('another account’s'),
      });
      expect(await savedKey()).toBe(before);
      other.buy();
      await flush(other.paddle.takeEvents());
      expect(await checkAndSetPaddleKey(ADMIN, OTHER_KEY)).toBeNull();
      expect(await savedKey()).not.toBe(before);
    });

    it('saves it when Paddle stops answering before it has said whose it is', async () => {
      standIn.intercept = ({ searchParams }) => (searchParams.has('id') ? new Promise(() => undefined) : undefined);
      await checkAndSetPaddleKey(ADMIN, PADDLE_KEY);
      expect(await savedKey()).not.toBeNull();
    });
  });

  it.each([
    ['is down', () => ({ status: 503 })],
    ['never answers', () => new Promise(() => undefined)],
    ['is behind a proxy that refuses', () => ({ status: 403, body: 'Blocked' })],
  ])('saves it, after one try, when Paddle %s', async (_, intercept) => {
    standIn.intercept = intercept;
    expect(await checkAndSetPaddleKey(ADMIN, PADDLE_KEY)).toMatchObject({ kind: 'outage' });
    expect(standIn.requests).toHaveLength(1);
    expect(await savedKey()).not.toBeNull();
  });
});

it.each([
  ['name', 'Give the destination a name.', () => addDestination(ADMIN, ' ', 'pdl_ntfset_new')],
  ['name', 'already a production destination', () => addDestination(ADMIN, 'Paddle', 'pdl_ntfset_new')],
  ['secret', 'already saved, as “Paddle”', () => addDestination(ADMIN, 'Twin', SECRETS.production)],
  ['secret', 'one long word', () => addDestination(ADMIN, 'New', 'two words')],
  ['key', 'My account → Settings', () => checkAndSetPaddleKey(ADMIN, SECRETS.production)],
  ['expires', 'has passed', () => checkAndSetPaddleKey(ADMIN, PADDLE_KEY, '2020-01-01')],
  ['expires', 'as a date', () => checkAndSetPaddleKey(ADMIN, PADDLE_KEY, 'soon')],
  ['seconds', 'from 5 to 3600', () => setTolerance(ADMIN, '2')],
  ['days', 'from 1 to 3650', () => setRetention(ADMIN, '1.5')],
])('says beside the field "%s": %s', async (field, words, save) => {
  await expect(save()).rejects.toMatchObject({ field, message: expect.stringContaining(words) });
});

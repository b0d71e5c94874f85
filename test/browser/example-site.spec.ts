import { startSite } from '../../example/site';
import { expect, test } from '../support/browser';

test('the example site sells listings and slots, and rides out an outage', async ({
  page,
  shop: { oarlock, server, seller, paddle },
}) => {
  await oarlock.api('/catalogue', 'PUT', {
    plans: [
      { key: 'listing', price_ids: [seller.listing.id] },
      { key: 'front-page', price_ids: [seller.slot.id] },
    ],
  });
  const customer = paddle.addCustomer(seller.tick(), 'owner@example.com');
  const purchases = [];
  const site = await startSite({
    url: oarlock.url,
    key: oarlock.key,
    async checkout(plan, customData) {
      purchases.push({
        customData,
        ...seller.buy({ customer, customData, price: plan === 'listing' ? seller.listing : seller.slot }),
      });
      await oarlock.flush(paddle);
    },
  });
  const shown = async () => {
    await page.goto(site.url);
    return Promise.all(
      ['Front page', 'Listings'].map((name) =>
        page.getByRole('list', { name }).getByRole('listitem').allTextContents(),
      ),
    );
  };

  expect(await shown()).toEqual([[], []]);
  await page.getByRole('button', { name: 'Buy a listing for Harbour Bakery' }).click();
  await expect(page.getByRole('list', { name: 'Listings' })).toHaveText('Harbour Bakery');
  await page.getByRole('button', { name: 'Buy a slot for Harbour Bakery' }).click();
  await expect(page.getByRole('list', { name: 'Front page' })).toHaveText('Harbour Bakery');

  const [version, , signature] = purchases[0].customData.oarlock.split('.');
  const forged = seller.buy({
    customData: { oarlock: `${version}.${Buffer.from('["user-42","mill-books"]').toString('base64url')}.${signature}` },
  });
  paddle.end(seller.tick(), purchases[1].id);
  await oarlock.flush(paddle);
  await expect.poll(shown).toEqual([[], ['Harbour Bakery']]);
  expect((await oarlock.api(`/entitlements?subscription_id=${forged.id}`)).subscriptions[0].account).toBeNull();

  await server.stop();
  paddle.end(seller.tick(), purchases[0].id);
  expect(await shown()).toEqual([[], ['Harbour Bakery']]);
  await oarlock.start();
  await oarlock.flush(paddle);
  await expect.poll(shown).toEqual([[], []]);
  site.stop();
});

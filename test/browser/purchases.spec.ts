import { readFileSync } from 'node:fs';
import { button, expect, inDialog, photograph, sees, signIn, test } from '../support/browser';
import { startReceiver } from '../support/receiver';
import { PADDLE_KEY } from '../support/seller';

test.beforeEach(async ({ page, shop: { oarlock, seller, url } }) => {
  await oarlock.api('/catalogue', 'PUT', seller.catalogueWithPurchases);
  await signIn(page, url, 'admin');
});

test('Settings lists the payment events as needed only while a plan has a one-time price', async ({
  page,
  shop: { oarlock, seller, url },
}) => {
  const events = (term) => page.locator(`dt:text-is("${term}") + dd`);
  await page.goto(`${url}/settings`);
  await expect(events('Needed')).toContainText('transaction.completed');
  await expect(events('Useful')).not.toContainText('transaction.completed');
  await photograph(page, 'needed-events');
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  await page.reload();
  await expect(events('Useful')).toContainText('transaction.completed');
  await expect(events('Needed')).not.toContainText('transaction.completed');
});

test('purchases are listed, linked, exported and sent to an endpoint', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const site = await startReceiver();
  await page.goto(`${url}/settings/webhooks`);
  await button(await inDialog(page, 'Add endpoint', { URL: site.url }), 'Done').click();
  await button(page, 'Choose types').click();
  await page.getByRole('checkbox', { name: 'feed.reset' }).waitFor();
  for (const type of await page.getByRole('checkbox').all()) await type.uncheck();
  await button(page, 'Save').click();
  await sees(page, 'Choose at least one type.');
  await photograph(page, 'endpoint-types');
  await page.getByRole('checkbox', { name: 'purchase.changed' }).check();
  await button(page, 'Save').click();
  await sees(page, /^purchase\.changed$/);

  const ada = seller.buyOnce([seller.lifetime], { email: 'ada@example.com' });
  const pass = seller.buyOnce([seller.pass], { email: 'bo@example.com' });
  seller.buyOnce([seller.pass], { customer: pass.customer });
  paddle.refund(seller.tick(), seller.buyOnce([seller.lifetime], { email: 'cy@example.com' }).id);
  await oarlock.flush(paddle);
  const rows = page.getByRole('table', { name: 'Purchases' }).locator('tbody tr');
  await page.getByRole('link', { name: 'Purchases' }).click();
  await expect(rows).toHaveCount(4);
  await expect(rows.last()).toContainText(/ada@example.com.*EUR 299.00.*listing.*For ever/);
  await photograph(page, 'purchases');
  await page.getByLabel('State').selectOption('refunded');
  await expect(rows).toHaveText([/cy@example.com/]);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export CSV').click()]);
  expect(readFileSync(await download.path(), 'utf8').match(/\w+@example.com/g)).toEqual(['cy@example.com']);

  await page.getByRole('link', { name: 'Upload links' }).click();
  const buffer = Buffer.from(`transaction_id,account\n${pass.id},bo\n`);
  await page.getByLabel('CSV file').setInputFiles({ name: 'links.csv', mimeType: 'text/csv', buffer });
  await button(page, 'Preview').click();
  await sees(page, '1 payment will be linked.');
  await button(page, 'Confirm and save').click();
  await expect(rows.getByRole('link', { name: 'bo', exact: true })).toBeVisible();

  await page.goto(`${url}/subscriptions`);
  await page.getByRole('link', { name: 'Paid but not linked 2' }).click();
  await expect(rows).toHaveCount(2);
  await photograph(page, 'unlinked-purchases');
  await inDialog(page, button(rows.last(), 'Link'), { Account: 'ada' }, 'Link');
  await expect(rows).toHaveCount(1);
  expect((await oarlock.api('/entitlements?account=ada')).purchases).toMatchObject([
    { transaction_id: ada.id, entitled: true },
  ]);

  await page.goto(`${url}/settings/webhooks`);
  await page.getByRole('link', { name: 'Attempts' }).click();
  await sees(page, 'Purchase of slot');
  await photograph(page, 'purchase-messages');
  await site.stop();
});

test('a comparison names a missing permission, and a payment that Paddle does not know', async ({
  page,
  shop: { oarlock, seller, paddle, standIn, url },
}) => {
  const unknown = seller.buyOnce([seller.lifetime], { email: 'eve@example.com' });
  await oarlock.flush(paddle);
  paddle.transactions.delete(unknown.id);
  seller.buyOnce();
  paddle.events.length = 0;
  await page.goto(`${url}/settings`);
  await inDialog(page, 'Save a key', { 'API key': PADDLE_KEY }, 'Save key');
  await sees(page, 'API key saved');
  async function reconcile() {
    await page.getByRole('link', { name: 'Reconciliation' }).first().click();
    await button(page, /^(Import|Reconcile) now$/).click();
    await page.waitForURL(/reconciliation\/./);
  }

  standIn.forbidden.add('transactions');
  await reconcile();
  await sees(page, 'lacks the transaction.read permission');
  await photograph(page, 'missing-permission');
  standIn.forbidden.clear();
  await reconcile();
  await sees(page, 'brought 1 payment or adjustment up to date');
  await photograph(page, 'payments-run');

  await page.goto(`${url}/attention`);
  await sees(page, 'Paddle does not know this payment');
  await expect(page.getByRole('link', { name: 'eve@example.com' })).toBeVisible();
  await expect(button(page, 'Fetch from Paddle')).toHaveCount(0);
  await photograph(page, 'payment-finding');
});

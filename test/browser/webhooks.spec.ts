import { verifyWebhook } from '../../client/src/index';
import { button, expect, inDialog, photograph, sees, signIn, test } from '../support/browser';
import { startReceiver } from '../support/receiver';

test('an endpoint that answers 410 is resumed from Needs attention, under a rotated secret', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const site = await startReceiver((response) => response.writeHead(410).end());
  async function secretFrom(dialog) {
    const secret = await dialog.getByText(/^whsec_/).textContent();
    await button(dialog, 'Done').click();
    await expect(page.getByRole('dialog')).toHaveCount(0);
    return secret;
  }
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  await signIn(page, url, 'admin');
  await page.goto(`${url}/settings/webhooks`);
  const first = await secretFrom(await inDialog(page, 'Add endpoint', { URL: site.url }));
  await button(page, 'Choose types').click();
  await page.getByRole('checkbox', { name: /^subscription\.changed/ }).uncheck();
  await photograph(page, 'webhook-types');
  await button(page, 'Save').click();
  await sees(page, 'Types saved.');
  const second = await secretFrom(await inDialog(page, 'Rotate secret'));
  await sees(page, 'The old secret stops signing');

  seller.buy();
  await oarlock.flush(paddle);
  await expect
    .poll(async () => (await oarlock.api('/status')).problems.map(({ code }) => code))
    .toContain('stopped_endpoint');
  await page.reload();
  await sees(page, 'Stopped, because it answered 410');
  await photograph(page, 'webhook-stopped');

  site.answer = (response) => response.end();
  await page.goto(`${url}/attention`);
  await sees(page, 'answered 410 Gone');
  await photograph(page, 'webhook-attention');
  await button(page, 'Resume').click();
  await expect(button(page, 'Resume')).toHaveCount(0);
  await expect.poll(() => site.requests.length).toBe(2);
  for (const secret of [first, second])
    expect((await verifyWebhook(site.requests[1], secret)).type).toBe('payment.completed');

  await page.goto(`${url}/settings/webhooks`);
  await page.getByRole('link', { name: 'Attempts' }).click();
  await expect(page.getByRole('row').filter({ hasText: 'payment.completed' }).first()).toContainText('Delivered');
  await page.getByText('payment.completed').first().click();
  await photograph(page, 'webhook-payment');
  site.stop();
});

import { join } from 'node:path';
import { Oarlock } from '../../client/src/index.ts';
import { button, expect, sees, signIn, test } from '../support/browser';

test('an admin sees that a key is in use before revoking it, and its replica then stops answering', async ({
  page,
  shop: { oarlock, url },
}) => {
  await signIn(page, url, 'admin');
  await page.goto(`${url}/settings/site`);
  await sees(page, 'Never used');

  const replica = new Oarlock({ url: oarlock.url, key: oarlock.key }).replica();
  await replica.start();
  try {
    await expect(async () => {
      await page.reload();
      await button(page, 'Revoke').click();
      await expect(page.getByRole('dialog')).toContainText('Last used', { timeout: 2000 });
    }).toPass();
    if (process.env.TEST_SCREENSHOTS) {
      for (const width of [390, 1280]) {
        await page.setViewportSize({ width, height: 720 });
        await page.screenshot({
          path: join(process.env.TEST_SCREENSHOTS, `revoke-key-${width}.png`),
          animations: 'disabled',
        });
      }
    }
    await button(page.getByRole('dialog'), 'Revoke').click();
    await expect(() => expect(() => replica.check({ account: 'a' })).toThrow('refused')).toPass({ timeout: 20_000 });
  } finally {
    replica.stop();
  }
});

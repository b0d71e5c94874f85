import { Oarlock } from '../../client/src/index.ts';
import { button, expect, photograph, sees, signIn, test } from '../support/browser';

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
    await photograph(page, 'revoke-key');
    await button(page.getByRole('dialog'), 'Revoke').click();
    await expect(() => expect(() => replica.check({ account: 'a' })).toThrow('refused')).toPass({ timeout: 20_000 });
  } finally {
    replica.stop();
  }
});

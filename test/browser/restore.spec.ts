import { join } from 'node:path';
import { button, expect, photograph, sees, signIn, test } from '../support/browser';
import { newInstallation, PASSWORD } from '../support/instance';

test('after a restore, every screen warns until an admin has reviewed it', async ({ page }) => {
  const oarlock = await (
    await newInstallation({ OARLOCK_SECRET: 'one secret for both of the data folders' })
  ).connect();
  try {
    for (const role of ['admin', 'support'])
      await oarlock.must(`user add ${role}@example.com --role ${role}`, PASSWORD);
    await oarlock.must('backup file');
    oarlock.env.OARLOCK_DATA_DIR = join(oarlock.folder, 'restored');
    await oarlock.must('restore file');
    await oarlock.start();
    const [{ message }] = (await oarlock.api('/status')).problems;
    expect(message).toContain('was restored');

    await signIn(page, oarlock.url, 'support');
    for (const path of ['sandbox', 'production', 'production/attention']) {
      await page.goto(`${oarlock.url}/${path}`);
      await sees(page, message);
    }
    await sees(page, 'An admin can put it right.');

    await page.context().clearCookies();
    await signIn(page, oarlock.url, 'admin');
    await page.goto(`${oarlock.url}/production/attention`);
    await button(page, 'Review').click();
    await sees(page, 'Remove users again');
    await photograph(page, 'restore-review');
    await button(page, 'Mark as reviewed').click();
    await sees(page, 'Nothing needs attention');
    expect((await oarlock.api('/status')).problems).toEqual([]);
  } finally {
    await oarlock.remove();
  }
});

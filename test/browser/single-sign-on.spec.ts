import AxeBuilder from '@axe-core/playwright';
import { button, expect, inDialog, leaveDialog, photograph, sees, test } from '../support/browser';
import { newInstallation } from '../support/instance';
import { startProvider } from '../support/provider';

async function inspect(page, name) {
  await photograph(page, `single-sign-on-${name}`);
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect.soft(violations.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html}`)).toEqual([]);
}

async function atProvider(page, subject) {
  await page.getByLabel('Account').fill(subject);
  await button(page, 'Continue').click();
}

test('a team sets up with passwords off, signs in through its provider, and recovers by a link', async ({ page }) => {
  const oarlock = await newInstallation();
  const provider = await startProvider(oarlock.url);
  Object.assign(oarlock.env, provider.settings, { OARLOCK_PASSWORD_SIGN_IN: '0' });
  for (const name of ['ada', 'bob', 'stranger'])
    provider.accounts.set(name, { email: `${name}@example.com`, email_verified: true });
  const users = `${oarlock.url}/sandbox/settings/users`;
  try {
    const server = await oarlock.start();
    await page.goto(/http\S+setup\S+/.exec(server.stdout)[0]);
    await page.getByLabel('Email').fill('ada@example.com');
    await expect(page.getByLabel('Password')).toHaveCount(0);
    await inspect(page, 'setup');
    await button(page, 'Create admin').click();
    await atProvider(page, 'ada');
    await page.getByRole('link', { name: 'ada@example.com' }).click();
    await sees(page, 'Passwords are turned off here');

    await page.goto(users);
    await inDialog(page, 'Add user', { Email: 'bob@example.com', Role: 'admin' });
    await sees(page, 'Signs in with single sign-on. Not matched yet.');
    await expect(button(page, 'Set password')).toHaveCount(0);

    await page.context().clearCookies();
    await page.goto(users);
    await button(page, 'Continue with single sign-on').click();
    await atProvider(page, 'stranger');
    await sees(page, 'No user here has the email address');
    await inspect(page, 'refused');
    await button(page, 'Try again, or use another account').click();
    await atProvider(page, 'bob');
    await expect(page).toHaveURL(users);
    await inspect(page, 'users');
    await expect(await inDialog(page, button(page, 'Undo match').first(), {}, 'Undo match')).toHaveCount(0);
    await sees(page, 'Not matched yet.');

    await server.stop();
    await provider.stop();
    const link = await oarlock.must('user sign-in-link ada@example.com');
    await oarlock.start({ OARLOCK_PASSWORD_SIGN_IN: '1' });
    await page.context().clearCookies();
    await page.goto(users);
    await inspect(page, 'both');
    await button(page, 'Continue with single sign-on').click();
    await sees(page, 'could not reach your provider');
    await page.goto(link);
    await inspect(page, 'link');
    await button(page, 'Sign in').click();
    await page.waitForURL(/sandbox/);

    await page.goto(users);
    await inDialog(page, 'Add user', { Email: 'cy@example.com' });
    await sees(page, 'User added');
    await button(page, 'Undo match').click();
    await sees(page, `The match is with subject bob at ${provider.issuer}`);
    await photograph(page, 'single-sign-on-undo');
    await leaveDialog(page);
    await page.goto(link);
    await button(page, 'Sign in').click();
    await sees(page, 'This link has expired or has been used');
  } finally {
    await Promise.all([oarlock.remove(), provider.stop()]);
  }
});

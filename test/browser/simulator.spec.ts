import AxeBuilder from '@axe-core/playwright';
import { button, expect, inDialog, sees, seesBeside, signIn, test } from '../support/browser';
import { SECRETS } from '../support/seller';

async function expectUsable(page, name) {
  for (const [colorScheme, width] of [
    ['dark', 1360],
    ['light', 390],
    ['light', 1360],
  ]) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize({ width, height: 860 });
    if (process.env.TEST_SCREENSHOTS)
      await page.screenshot({
        path: `${process.env.TEST_SCREENSHOTS}/${name}-${colorScheme}-${width}.png`,
        fullPage: true,
        animations: 'disabled',
      });
    expect(
      (await new AxeBuilder({ page }).analyze()).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    ).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
}

test('an admin takes a buyer step by step in sandbox, and sees the site’s answer after each', async ({
  page,
  shop: { oarlock, seller, url },
}) => {
  await signIn(page, url, 'admin');
  const offer = page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Simulator' });
  await page.goto(`${url}/simulator`);
  await sees(page, 'It works in sandbox only');
  await expect(offer).toHaveCount(0);

  await page.goto(`${oarlock.url}/sandbox/settings`);
  await offer.click();
  await button(page, 'Start').click();
  await sees(page, 'Add a destination first');
  await page.getByRole('link', { name: 'Settings' }).click();
  await inDialog(page, 'Add destination', { Name: 'Made up', 'Signing secret': SECRETS.sandbox });
  await sees(page, 'Destination added');
  await page.goto(`${oarlock.url}/sandbox/settings/site`);
  const keyDialog = await inDialog(page, 'Create key', { Name: 'Test', Scope: 'manage' });
  oarlock.key = await keyDialog.getByText(/^oar_sandbox_/).innerText();
  await oarlock.api('/catalogue', 'PUT', seller.catalogueWithPurchases);

  await page.goto(`${oarlock.url}/sandbox/simulator`);
  await page.getByLabel('First step').selectOption('trial');
  await page.getByLabel('Quantity').fill('3');
  await page.getByLabel('Checkout token').fill('not-a-token');
  await button(page, 'Start').click();
  await seesBeside(page, 'Checkout token', 'This is not a checkout token');
  await page.getByLabel('Checkout token').clear();
  await page.getByLabel('Account').fill('ada');
  await expectUsable(page, 'simulator-start');
  await button(page, 'Start').click();

  const answer = page.getByRole('region', { name: 'The site’s answer' });
  const taken = page.getByRole('region', { name: 'Steps taken' });
  async function expectAnswer(reason) {
    await expect(answer.locator('pre')).toContainText(new RegExp(`^{\\s+"entitled": \\w+,\\s+"reason": "${reason}"`));
    expect(JSON.parse(await answer.locator('pre').innerText())).toEqual(await oarlock.api('/entitlements?account=ada'));
  }
  await expectAnswer('trialing');
  await expect(answer.getByRole('status')).toContainText('listing × 3');
  await expect(button(page, 'Resume')).toHaveCount(0);
  for (const [step, reason] of [
    ['Fail', 'past_due'],
    ['Recover', 'active'],
    ['Pause', 'paused'],
    ['Resume', 'active'],
  ]) {
    await button(page, step).click();
    await expectAnswer(reason);
  }
  await inDialog(page, 'Change plan…', { Price: 'typed', 'Price id': seller.slot.id }, 'Change plan');
  await expect(answer.getByRole('status')).toContainText('slot × 3');
  await button(page, 'Schedule cancellation').click();
  await expect(button(page, 'Withdraw cancellation')).toBeVisible();

  await page.reload();
  await expect(taken).toContainText(
    /7\. Schedule.*5\. Resume.*Entitled.*4\. Pause.*No access.*subscription\.paused.*3\. Recover/,
  );
  await expectUsable(page, 'simulator-buyer');
  await button(page, 'Cancel').click();
  await expectAnswer('canceled');
  await inDialog(page, 'Buy once…', {}, 'Buy once');
  await expectAnswer('purchase');

  const address = page.url();
  await answer.getByRole('link', { name: 'ada', exact: true }).click();
  await sees(page, 'Entitled to listing');
  await offer.click();
  await page.getByRole('region', { name: 'Recent buyers' }).getByRole('link', { name: 'ada' }).click();
  await expect(page).toHaveURL(address);

  await page.goto(`${oarlock.url}/sandbox/settings`);
  await sees(page, /Sandbox holds \d+ events, 1 subscription, 4 payments and 1 customer/);
  await button(page, 'Remove test traffic').click();
  await page.getByRole('button', { name: /^Remove \d+ test events/ }).click();
  await sees(page, /^Removed \d+ events/);
  await page.goto(address);
  await sees(page, 'That buyer is gone');
});

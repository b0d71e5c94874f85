import { button, expect, inDialog, leaveDialog, photograph, sees, signIn, test } from '../support/browser';
import { PADDLE_KEY } from '../support/seller';

const card = (page, name) => page.getByRole('region', { name, exact: true });
const verdict = (page) => card(page, 'The site’s answer').getByRole('heading');
const lines = (page, hasText) => card(page, 'Timeline').getByRole('listitem').filter({ hasText });
const tokenFor = async (oarlock, account, resource?) =>
  (await oarlock.api('/checkout-tokens', 'POST', { account, resource })).custom_data;

test.beforeEach(async ({ page, shop: { oarlock, seller, url } }) => {
  await oarlock.api('/catalogue', 'PUT', seller.catalogueWithPurchases);
  await signIn(page, url, 'support');
});

test('a grant from a customer’s page reaches the site, and every screen agrees', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const { id, customer } = seller.buy({
    price: seller.slot,
    email: 'ada@example.com',
    customData: await tokenFor(oarlock, 'ada', 'shop'),
  });
  paddle.end(seller.tick(), id);
  const unlinked = seller.buy({ price: seller.legacy });
  await oarlock.flush(paddle);
  const question = 'account=ada&plan=slot&resource=shop';
  const dialog = page.getByRole('dialog');

  async function allAgree(entitled, line) {
    expect((await oarlock.api(`/entitlements?${question}`)).entitled).toBe(entitled);
    await page.goto(`${url}/customers`);
    await expect(page.getByRole('row', { name: 'ada@example.com' })).toContainText(entitled ? 'Entitled' : 'No access');
    for (const path of [`subscriptions/${id}`, 'account?id=ada', `customers/${customer}`]) {
      await page.goto(`${url}/${path}`);
      await expect(verdict(page)).toHaveText(entitled ? 'Entitled to slot' : 'No access');
      await expect(lines(page, line)).toHaveCount(1);
      await expect(button(page, 'Revoke')).toHaveCount(entitled ? 1 : 0);
    }
  }

  await allAgree(false, 'Access ended');
  await button(page, 'Grant access').click();
  await expect(dialog).toContainText(`Your site will be told yes when it asks${question}`);
  await photograph(page, 'person-grant');
  await dialog.getByLabel('Reason').fill('Sorry');
  await button(dialog, 'Grant access').click();
  await expect(verdict(page)).toHaveText('Entitled to slot');
  await allAgree(true, 'Access granted by support@example.com');
  await expect(card(page, 'Each answer now')).toContainText(/Account ada, resource shop.*Entitled/);
  await photograph(page, 'person-granted');

  await button(page, 'Grant access').click();
  await expect(dialog).toContainText('A grant already answers this with yes');
  await leaveDialog(page);
  await inDialog(page, 'Revoke');
  await expect(verdict(page)).toHaveText('No access');
  await allAgree(false, 'Grant revoked by support@example.com');

  await test.step('with no link, an account can be pasted', async () => {
    await page.goto(`${url}/customers/${unlinked.customer}`);
    await button(page, 'Grant access').click();
    await expect(dialog).toContainText('A site that asks by account will not see it');
    await leaveDialog(page);
    await inDialog(page, 'Grant access', { Account: 'bo ', Resource: ' mill ', Reason: 'Meanwhile' });
    await expect(card(page, 'Grants')).toContainText('For account bo, resource mill');
    await expect(verdict(page)).toHaveText('Entitled to listing');
    expect((await oarlock.api('/entitlements?account=bo&plan=listing&resource=mill')).entitled).toBe(true);
  });
});

test('a moved link leaves each account its own history, and every screen agrees', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const { id, customer } = seller.buy({ email: 'ada@example.com', customData: await tokenFor(oarlock, 'first') });
  await oarlock.flush(paddle);
  const moved = 'Moved from account first to account second';
  const entitled = () =>
    Promise.all(
      ['first', 'second'].map(async (account) => (await oarlock.api(`/entitlements?account=${account}`)).entitled),
    );

  await page.goto(`${url}/customers/${customer}`);
  await inDialog(page, 'Change link', { Account: 'second ' }, 'Link');
  await expect(page.getByLabel('Who is affected')).toContainText('(first) loses access');
  await button(page, 'Confirm and save').click();
  await expect(lines(page, moved)).toHaveCount(1);
  await expect(card(page, 'The site’s answer')).toContainText(/Entitled to listing.*Account second/);
  expect(await entitled()).toEqual([false, true]);
  await page.goto(`${url}/subscriptions`);
  await expect(page.getByRole('row', { name: 'ada@example.com' })).toContainText('second');

  await page.goto(`${url}/account?id=first`);
  await expect(verdict(page)).toHaveText('No access');
  for (const line of ['Purchased', 'Access began', moved, 'Access ended', 'Linked by support@example.com'])
    await expect(lines(page, line)).toHaveCount(1);
  await photograph(page, 'person-former');

  await card(page, 'No longer linked').getByRole('link', { name: 'second' }).click();
  await expect(verdict(page)).toHaveText('Entitled to listing');
  await expect(lines(page, moved)).toHaveCount(1);
  await expect(lines(page, 'Access began')).toContainText(/just now|minutes? ago/);
  await expect(lines(page, 'Purchased')).toHaveCount(0);

  await inDialog(page, 'Unlink');
  await expect(verdict(page)).toHaveText('No access');
  await expect(card(page, 'No longer linked')).toContainText('Now linked to no account');
  for (const line of ['Access ended', 'Unlinked by support@example.com'])
    await expect(lines(page, line)).toHaveCount(1);
  expect(await entitled()).toEqual([false, false]);
  await page.goto(`${url}/subscriptions?status=unlinked`);
  await expect(page.locator(`tbody a[href$="${id}"]`)).toHaveCount(1);
});

test('the desk’s two jobs, for someone who holds several things', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  seller.tick(10 * 86_400_000 - 30_000);
  const customData = await tokenFor(oarlock, 'kim');
  const { id, customer } = seller.buy({ email: 'kim@example.com', name: 'Kim Lee', customData });
  seller.buy({ customer, customData, price: seller.legacy });
  const second = seller.buy({ customer, customData });
  const other = seller.buy({ email: 'kim@work.example', name: 'Kim Lee', price: seller.slot });
  paddle.end(seller.tick(), id);
  await oarlock.flush(paddle);

  await page.goto(`${url}/customers/${customer}`);
  await expect(verdict(page)).toHaveText('Entitled to listing');
  await sees(page, 'kim@work.example (Kim Lee · same name) pays for plan slot');
  await sees(page, 'One subscription was canceled, but another is still billing');
  await expect(lines(page, 'A subscription to listing was canceled')).toContainText('Access goes on');
  await inDialog(page, 'Grant access', { Plan: 'listing', Reason: 'Meanwhile' });
  await sees(page, 'Meanwhile a grant gives them listing');
  await button(page, 'Revoke').click();
  await expect(page.getByRole('dialog')).toContainText('The quantity of plan listing drops from 2 to 1');
  await photograph(page, 'person-revoke');
  await button(page.getByRole('dialog'), 'Revoke').click();
  await expect(lines(page, 'A grant of listing was revoked')).toContainText('Access goes on');
  await expect(lines(page, 'Access ended')).toHaveCount(0);

  await oarlock.api(`/subscriptions/${second.id}/link`, 'PUT', { account: 'lee' });
  await button(card(page, second.id), 'Unlink').click();
  await expect(page.getByRole('dialog')).toContainText('linked to account lee since this page was loaded');
  await oarlock.api(`/subscriptions/${other.id}/link`, 'PUT', { account: 'kim' });
  await page.reload();
  await expect(verdict(page)).toHaveText('Entitled to slot');
  await expect(page.getByText('They may have paid under another email')).toHaveCount(0);
  await photograph(page, 'person-several', { fullPage: true });
});

test('“As of” takes a date alone, and stays open through Backspace and a future date', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const { customer } = seller.buy();
  await oarlock.flush(paddle);
  await page.goto(`${url}/customers/${customer}?at=2024-03-05`);
  const day = page.getByLabel('As of (UTC)');
  await expect(verdict(page)).toHaveText('On 5 Mar 2024, 23:59:59 UTC: No access');
  await expect(day).toBeEnabled();
  await day.press('Backspace');
  await expect(verdict(page)).toHaveText('Entitled to listing');
  // The parts of the date that were not deleted are still there.
  await day.pressSequentially('04');
  await expect(verdict(page)).toContainText('2024, 23:59:59 UTC');
  await page.getByLabel('Time (optional)').fill('08:30');
  await expect(verdict(page)).toContainText('2024, 08:30:00 UTC');
  await day.fill('2199-01-01');
  await sees(page, 'That is not in the past yet');
  await expect(verdict(page)).toHaveText('Entitled to listing');
  await day.scrollIntoViewIfNeeded();
  await photograph(page, 'person-as-of');
});

test('a fetch that hangs blocks no other action, and gives up', async ({
  page,
  shop: { oarlock, seller, paddle, standIn, url },
}) => {
  const { id } = seller.buy();
  await oarlock.flush(paddle);
  await page.context().clearCookies();
  const post = async (origin) =>
    (await page.request.post(`${url}/subscriptions/${id}/fetch`, { headers: origin && { origin } })).status();
  expect(await post(oarlock.url)).toBe(401);
  await signIn(page, url, 'admin');
  expect([await post(undefined), await post('http://localhost:1'), await post('null')]).toEqual([403, 403, 403]);
  await page.goto(`${url}/settings`);
  await inDialog(page, 'Save a key', { 'API key': PADDLE_KEY }, 'Save key');
  await sees(page, 'API key saved');

  // The request is held in the browser, so that a slow machine cannot outlast its limit.
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/fetch', (route) => held.then(() => route.continue()));
  standIn.intercept = () => new Promise(() => undefined);
  await page.goto(`${url}/subscriptions/${id}`);
  await button(page, 'Fetch from Paddle').click();
  await inDialog(page, button(card(page, id), 'Link'), { Account: 'ada' }, 'Link');
  await expect(lines(page, 'Linked by admin@example.com')).toHaveCount(1);
  await expect(button(page, 'Fetch from Paddle')).toHaveAttribute('aria-busy', 'true');
  release();
  await sees(page, 'Paddle gave no answer within 5 seconds');
});

test('an account with 1,000 holdings is paged, and any of them can be found', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const { customer } = seller.buy();
  await oarlock.flush(paddle);
  const resources = Array.from({ length: 25 }, (_, place) => `site-${place}`);
  const tokens = await Promise.all(resources.map((resource) => tokenFor(oarlock, 'agency', resource)));
  seller.buy({ customer, customData: await tokenFor(oarlock, 'agency', 'site-777') });
  for (let count = 1; count < 1000; count += 1) seller.buy({ customer, customData: tokens[count % tokens.length] });
  const events = paddle.takeEvents().filter(({ event_type }) => event_type === 'subscription.created');
  while (events.length > 0) await Promise.all(events.splice(0, 25).map((event) => oarlock.deliver(event)));

  const response = await page.goto(`${url}/account?id=agency`);
  expect((await response.body()).length).toBeLessThan(1_000_000);
  await expect(button(page, 'Change link')).toHaveCount(10);
  const pager = page.getByRole('navigation', { name: 'Pages of subscriptions' });
  await pager.getByRole('link', { name: 'Next' }).click();
  await expect(pager).toContainText('11–20 of 1,000');
  await page.getByRole('searchbox', { name: 'Find by account' }).fill('site-777');
  await expect(button(page, 'Change link')).toHaveCount(1);
  await page.getByRole('link', { name: 'Account agency, resource site-777' }).click();
  await expect(card(page, 'The site’s answer')).toContainText('resource site-777');
  await photograph(page, 'person-agency');
  await button(page, 'Grant access').click();
  await expect(page.getByRole('dialog').getByLabel('Resource')).toHaveValue('site-777');
});

test('a clue is not told of the wrong one of an account’s two payers', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const customData = await tokenFor(oarlock, 'team');
  const [ada, bo] = ['ada', 'bo'].map((name) => seller.buy({ email: `${name}@example.com`, customData }));
  for (const step of ['scheduleCancel', 'withdraw', 'renew']) paddle[step](seller.tick(), ada.id);
  await oarlock.flush(paddle);
  const clue = 'A cancellation was withdrawn before their last charge';

  await page.goto(`${url}/account?id=team`);
  await sees(page, clue);
  await sees(page, 'refund it in Paddle. The payer is ada@example.com.');
  await photograph(page, 'person-two-payers');
  await page.goto(`${url}/customers/${ada.customer}`);
  await sees(page, clue);
  await page.goto(`${url}/customers/${bo.customer}`);
  await expect(card(page, ada.id)).toBeVisible();
  await expect(page.getByText(clue)).toHaveCount(0);
});

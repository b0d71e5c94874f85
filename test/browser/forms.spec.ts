import {
  button,
  expect,
  inDialog,
  leaveDialog,
  photograph,
  seesBeside,
  signIn,
  submitSignIn,
  test,
} from '../support/browser';
import { PASSWORD } from '../support/instance';
import { startReceiver } from '../support/receiver';

const long = (letter, length = 200) => letter.repeat(length);

test('an error is in words, beside its field', async ({ page, shop: { oarlock, seller, paddle, url } }) => {
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  const { customer } = seller.buy();
  await oarlock.flush(paddle);
  await page.goto(url);
  await submitSignIn(page, 'admin', 'not the password');
  await seesBeside(page, 'Password', 'That email and password do not match');
  await signIn(page, url, 'admin');

  for (const [path, opener, fields, label, error] of [
    [
      'settings/users',
      'Add user',
      { Email: 'support@example.com', Password: PASSWORD },
      'Email',
      'support@example.com is already',
    ],
    [
      'settings/users',
      'Add user',
      { Email: `${long('a', 250)}@example.com`, Password: PASSWORD },
      'Email',
      'An email address has at most',
    ],
    ['settings/users', 'Set password', { Password: 'short' }, 'Password', 'A password needs 10'],
    ['settings/site', 'Create key', { Name: ' ' }, 'Name', 'Name must not be empty'],
    ['settings/webhooks', 'Add endpoint', { URL: 'ftp://localhost/hook' }, 'URL', 'Enter an http or https URL'],
    [`customers/${customer}`, 'Link', { Account: ' ' }, 'Account', 'Account must'],
    [`customers/${customer}`, 'Link', { Account: 'a', Resource: long('r', 256) }, 'Resource', 'Resource must'],
    ['customers', 'Grant access', { Account: ' ', Reason: 'Why' }, 'Account', 'Enter the account'],
    ['customers', 'Grant access', { Account: 'a', Reason: ' ' }, 'Reason', 'Write a short note'],
    [
      'customers',
      'Grant access',
      { Account: 'a', Reason: 'Why', 'Last day': '2300-01-01' },
      'Last day',
      'Choose a day',
    ],
  ]) {
    await page.goto(`${url}/${path}`);
    await seesBeside(await inDialog(page, opener, fields), label, error);
  }
  for (const [path, fields, submit, label, error] of [
    [
      'profile',
      { 'Current password': 'wrong', 'New password': PASSWORD },
      'Change password',
      'Current password',
      'That is not your',
    ],
    [
      'profile',
      { 'Current password': PASSWORD, 'New password': 'short' },
      'Change password',
      'New password',
      'A password needs 10',
    ],
    ['settings/site', { 'Account key': 'oarlock' }, 'Save keys', 'Account key', 'That key holds'],
    [
      'settings/site',
      { 'Resource key': 'listing' },
      'Save keys',
      'Resource key',
      'A resource key needs an account key',
    ],
  ]) {
    await page.goto(`${url}/${path}`);
    await expect(button(page, submit)).toBeEnabled();
    for (const [name, value] of Object.entries(fields)) await page.getByLabel(name).fill(value);
    await button(page, submit).click();
    await seesBeside(page, label, error);
  }
  await photograph(page, 'trusted-key-error');
  await page.goto(`${url}/subscriptions/links`);
  await page.getByLabel('CSV file').setInputFiles({ name: 'a.csv', mimeType: 'text/csv', buffer: Buffer.from('a,b') });
  await button(page, 'Preview').click();
  await seesBeside(page, 'CSV file', 'No header was found');
});

test('an endpoint is added once, and its attempts keep up and say what they carry', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const site = await startReceiver();
  await signIn(page, url, 'admin');
  await page.goto(`${url}/settings/webhooks`);
  await button(await inDialog(page, 'Add endpoint', { URL: site.url }), 'Done').click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await seesBeside(
    await inDialog(page, 'Add endpoint', { URL: `${site.url}#again` }),
    'URL',
    'That endpoint is already added',
  );
  await leaveDialog(page);
  await page.getByRole('link', { name: 'Attempts' }).click();
  await button(page, 'Resend undelivered').waitFor();
  const { id } = seller.buy();
  await oarlock.flush(paddle);
  const row = page.getByRole('row').filter({ hasText: 'subscription.changed' }).first();
  await expect(row).toContainText('Delivered');
  await expect(row.getByRole('link')).toHaveAttribute('href', `/production/subscriptions/${id}`);
  await expect(row.getByRole('cell').nth(2)).toHaveText(
    `Version ${site.requests.map(({ body }) => JSON.parse(body).data).findLast(({ subscription }) => subscription).version}`,
  );
  await row.getByText('subscription.changed').first().click();
  await photograph(page, 'attempts');
  site.stop();
});

/** What sticks out of its panel or the window, and table cells whose text has been squeezed into a sliver. */
function misfits() {
  const wide = [document.documentElement, ...document.querySelectorAll('.panel, div:has(> table)')].filter(
    (box) => box.scrollWidth > box.clientWidth + 1,
  );
  const squeezed = [...document.querySelectorAll('td')].filter(
    (cell) => cell.textContent.length > 40 && cell.offsetWidth < 100,
  );
  return [...wide, ...squeezed].map((box) => `${box.tagName} ${box.textContent.slice(0, 60)}`);
}

test('long emails, names, accounts and features fit every list, card and dialog', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const [key, account, admin] = [long('k', 60), long('a'), long('u')];
  const plans = [{ key, name: long('N', 100), features: [long('f', 100), 'short'], price_ids: [seller.listing.id] }];
  await oarlock.api('/catalogue', 'PUT', { plans });
  const { id, customer } = seller.buy({ email: `${long('e')}@example.com`, name: long('W') });
  const unlinked = seller.buy({ email: `${long('x')}@example.com` });
  seller.buy({ price: seller.legacy });
  await oarlock.flush(paddle);
  await oarlock.deliver(
    seller.event(unlinked.id, { scheduled_change: { action: 'cancel', effective_at: '2099-09-28T00:00:00Z' } }),
  );
  await oarlock.api(`/subscriptions/${id}/link`, 'PUT', { account, resource: long('r') });
  await oarlock.must(`user add ${admin}@example.com --role admin`, PASSWORD);
  await oarlock.must(`key create --environment production --scope site --name ${long('n', 100)}`);
  await signIn(page, url, admin);
  await page.goto(`${url}/plans`);
  await expect(await inDialog(page, 'Take it back')).toHaveCount(0);
  await page.goto(`${url}/customers/${customer}`);
  await expect(await inDialog(page, 'Grant access', { Reason: long('g') })).toHaveCount(0);

  for (const [path, opener] of [
    [''],
    ['attention'],
    ['events'],
    ['subscriptions'],
    ['subscriptions?status=unlinked'],
    ['customers'],
    ['plans'],
    ['audit'],
    ['profile'],
    ['settings/users'],
    ['settings/site'],
    [`customers/${customer}`],
    [`account?id=${account}`],
    ['plans', 'Edit'],
    [`customers/${customer}`, 'Grant access'],
    [`subscriptions/${id}`, 'Unlink'],
    [`subscriptions/${id}`, 'Change link'],
  ]) {
    await page.goto(`${url}/${path}`);
    if (opener)
      await button(page, opener)
        .click()
        .then(() => page.getByRole('dialog').waitFor());
    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 720 });
      // A chart takes a moment to follow the window's width.
      await expect
        .configure({ soft: true })
        .poll(() => page.evaluate(misfits), { message: `${path} ${opener} at ${width} px`, timeout: 5000 })
        .toEqual([]);
    }
    await photograph(page, `long-${path.replace(/\W+/g, '-').slice(0, 16)}${opener ?? ''}`);
  }
});

test('nothing that needs the scripts takes a click before they have loaded', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  const { id } = seller.buy();
  await oarlock.flush(paddle);
  await signIn(page, url, 'admin');
  await page.route('**/_next/static/**/*.js', (route) => route.abort());
  for (const path of ['events', `subscriptions/${id}`, 'plans', 'settings', '../sandbox/simulator']) {
    await page.goto(`${url}/${path}`);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    const live = page
      .locator('button, table input, select[name=step], select[name=price]')
      .and(page.locator(':enabled'));
    expect(await live.evaluateAll((all) => all.map((each) => each.ariaLabel ?? each.textContent))).toEqual([]);
  }
});

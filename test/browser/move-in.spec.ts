import AxeBuilder from '@axe-core/playwright';
import { button, expect, inDialog, photograph, sees, seesBeside, signIn, test } from '../support/browser';
import { forgetEvents, sellBeforeOarlock } from '../support/moving-seller';
import { query } from '../support/postgres';
import { PADDLE_KEY } from '../support/seller';

// The steps are those of docs/moving-in.md.
test('a seller whose ids are under three keys moves in', async ({ page, shop: { oarlock, seller, paddle, url } }) => {
  const sold = sellBeforeOarlock(seller, 6);
  const [older, , onCustomer, , newer, last] = sold;
  paddle.change(seller.tick(), last.id, { custom_data: { user_id: last.account, userId: 'former-6' } });
  forgetEvents(paddle);
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);

  /** The API, the list, and the page and timeline of both account and customer. `adopted` are linked for good. */
  async function expectAgreement(linked, adopted = []) {
    const { results } = await oarlock.api('/entitlements/batch', 'POST', {
      queries: sold.map(({ account }) => ({ account, plan: 'listing' })),
    });
    expect(results.map(({ decided_by }) => decided_by)).toEqual(
      sold.map((each) => (linked.includes(each) ? each.id : null)),
    );
    const rows = page.getByRole('table', { name: 'Subscriptions' }).locator('tbody tr');
    await page.goto(`${url}/subscriptions?status=unlinked`);
    await expect(rows).toHaveCount(sold.length - linked.length);
    await page.goto(`${url}/subscriptions`);
    await expect(rows.filter({ hasText: /user-\d/ })).toContainText(linked.map(({ account }) => account).reverse());

    const answer = page.getByRole('region', { name: 'The site’s answer' }).first();
    const timeline = page.getByRole('region', { name: 'Timeline' });
    for (const each of [older, onCustomer, newer]) {
      const linkLines = timeline
        .getByRole('listitem')
        .filter({ hasText: 'admin@example.com' })
        .filter({ hasText: /linked/i });
      await page.goto(`${url}/account?id=${each.account}`);
      await expect(answer).toContainText(linked.includes(each) ? 'Entitled to listing' : 'No access');
      await expect(timeline).toContainText(linked.includes(each) ? 'Access began' : 'Nothing has happened yet');
      await expect(linkLines).toHaveCount(adopted.includes(each) ? 1 : 0);
      await page.goto(`${url}/customers/${each.customer}`);
      await expect(answer).toContainText('Entitled to listing');
      await expect(page.getByRole('region', { name: each.id }).getByRole('link', { name: each.account })).toHaveCount(
        linked.includes(each) ? 1 : 0,
      );
      await expect(linkLines).toHaveCount(adopted.includes(each) ? 1 : 0);
    }
  }
  async function previewAdoption() {
    const keys = ['user_id on the subscription', 'userId on the subscription', 'user_id on the customer'];
    for (const [index, label] of keys.entries())
      await page.getByLabel(`Account key ${index + 1}`).selectOption({ label });
    await button(page, 'Preview').click();
  }
  async function compare(rows) {
    await page.goto(`${url}/subscriptions/move-in/compare`);
    await expect(button(page, 'Compare')).toBeEnabled();
    const buffer = Buffer.from(['account,plan', ...rows].join('\n'));
    await page.getByLabel('CSV file').setInputFiles({ name: 'users.csv', mimeType: 'text/csv', buffer });
    await button(page, 'Compare').click();
  }
  async function expectAccessible(name) {
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await photograph(page, name);
  }
  const list = (name) => page.getByRole('list', { name });
  const believed = sold.map(({ account }) => `${account},listing`);

  await signIn(page, url, 'admin');
  await page.goto(`${url}/subscriptions/move-in`);
  await sees(page, 'No keys found');
  await page.goto(`${url}/settings`);
  await inDialog(page, 'Save a key', { 'API key': PADDLE_KEY }, 'Save key');
  await sees(page, 'No destination in Paddle points at');
  await page.goto(`${url}/reconciliation`);
  await button(page, 'Import now').click();
  await sees(page, 'added 6 subscriptions');
  await expectAgreement([]);

  await page.goto(`${url}/settings/site`);
  await page.getByLabel('Account key').fill('user_id');
  await button(page, 'Save keys').click();
  await button(page, 'Confirm and save').click();
  await sees(page, /^Saved\.$/);
  await expectAgreement([newer, last]);
  await compare(believed);
  await sees(page, '2 accounts agree, and 4 differ.');
  await sees(page, 'Some of what is paid for is linked to no account');

  await page.goto(`${url}/subscriptions/move-in`);
  await sees(page, '2 links depend on the trusted key user_id');
  for (const line of [
    'user_id on 2 of 6 subscriptions',
    'userId on 3 of 6 subscriptions',
    'user_id on 2 of 6 customers',
  ])
    await sees(page, line);
  await button(page, 'Preview').click();
  await seesBeside(page, 'Account key 1', 'Choose the key that holds your account id');
  await previewAdoption();
  await sees(page, '6 links will be made.');
  await sees(page, 'Gaining: 4 customers. Losing: nobody.');
  await expect(list('Keys that disagree')).toContainText('user-6 (user_id on the subscription), not former-6');
  await expectAccessible('move-in-adopt');

  const late = seller.buy({ customData: { user_id: 'user-7' } });
  sold.push({ ...late, account: 'user-7' });
  await oarlock.flush(paddle);
  await button(page, 'Confirm and save').click();
  await sees(page, 'This has changed since you looked');
  await sees(page, '7 links will be made.');
  expect((await oarlock.api(`/entitlements?account=${older.account}`)).entitled).toBe(false);
  await button(page, 'Confirm and save').click();
  await sees(page, 'Adopted 7 links.');
  await sees(page, 'The trusted key user_id can now be turned off');
  await previewAdoption();
  await sees(page, 'There is nothing to link.');
  await expect(button(page, 'Confirm and save')).toHaveCount(0);

  paddle.change(seller.tick(), newer.id, { custom_data: { user_id: 'thief' } });
  await oarlock.flush(paddle);
  await expectAgreement(sold, sold);
  await page.goto(`${url}/settings/site`);
  await page.getByLabel('Account key').fill('');
  await button(page, 'Save keys').click();
  await sees(page, 'Nobody’s access changed');
  await expectAgreement(sold, sold);

  await compare(['user-1,', 'user-2,slot', ...believed.slice(2), 'a/b?c,listing', 'user-9,gold']);
  await sees(page, '4 accounts agree, and 4 differ.');
  await expect(list('Would lose a plan').getByRole('link')).toHaveText(['a/b?c', 'user-2']);
  await expect(list('Would gain access').getByRole('link')).toHaveText(['user-1']);
  await expect(list('Rows with errors')).toContainText('Row 9: No plan is called "gold"');
  await expectAccessible('move-in-compare');
  const opened = page.context().waitForEvent('page');
  await list('Entitled here, and not in your file').getByRole('link', { name: 'user-7' }).click();
  await expect((await opened).getByRole('heading', { level: 1 })).toHaveText('user-7');
  await sees(await opened, 'Entitled to listing');

  await compare([...believed, 'user-7,listing']);
  await sees(page, 'No differences: 7 accounts agree.');
  await compare([]);
  await seesBeside(page, 'CSV file', 'The file has a header but no rows');
});

test('a big seller counts everything to find a key that the sample missed', async ({ page, shop }) => {
  const { oarlock, seller, paddle, url } = shop;
  test.skip(!oarlock.env.DATABASE_URL, 'The customers are added in SQL.');
  seller.buy({ customData: { user_id: 'user-1' } });
  await oarlock.flush(paddle);
  await query(
    oarlock.env.DATABASE_URL,
    `INSERT INTO customers (environment, id, written_at, custom_values)
      SELECT 'production', 'ctm_' || lpad(n::text, 9, '0'), now(), json_build_object(CASE n WHEN 3000 THEN 'uid' ELSE 'crm' END, n::text)
      FROM generate_series(1, 5999) n`,
  );
  await signIn(page, url, 'admin');
  await page.goto(`${url}/settings/site`);
  await page.getByLabel('Account key').fill('user_id');
  await button(page, 'Save keys').click();
  await button(page, 'Confirm and save').click();
  await sees(page, /^Saved\.$/);
  await page.goto(`${url}/subscriptions/move-in`);
  await sees(page, 'Only the oldest and the newest 2,500 customers were counted');
  await sees(page, 'and the links that depend on the trusted key user_id');
  await expect(page.getByText('can now be turned off')).toBeHidden();
  await sees(page, 'crm on 4,999 of 5,000 customers counted');
  await photograph(page, 'move-in-sampled');

  await page.getByRole('link', { name: 'Count them all' }).click();
  await sees(page, 'uid on 1 of 6,000 customers');
  await sees(page, '1 link depends on the trusted key user_id');
  await expect(page.getByText('were counted')).toBeHidden();
  await page.getByLabel('Account key 1').selectOption('uid on the customer');
  await page.getByLabel('Account key 2').selectOption('user_id on the subscription');
  await button(page, 'Preview').click();
  await button(page, 'Confirm and save').click();
  await sees(page, 'Adopted 1 link.');
  await sees(page, 'The trusted key user_id can now be turned off');
  await sees(page, 'uid on 1 of 6,000 customers');
});

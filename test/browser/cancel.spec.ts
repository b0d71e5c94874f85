import { button, expect, inDialog, photograph, sees, signIn, test } from '../support/browser';
import { PADDLE_KEY } from '../support/seller';

test('an admin ends a subscription whose money went back, after seeing who loses what, and support cannot', async ({
  page,
  shop: { oarlock, seller, paddle, url },
}) => {
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  const { id } = seller.buy({ email: 'ada@example.com' });
  paddle.refund(seller.tick(), id);
  await oarlock.flush(paddle);
  await signIn(page, url, 'support');
  await page.goto(`${url}/subscriptions/${id}`);
  await expect(button(page, 'Fetch from Paddle')).toBeVisible();
  await expect(button(page, 'Cancel subscription')).toHaveCount(0);

  await page.context().clearCookies();
  await signIn(page, url, 'admin');
  await oarlock.must('paddle-key set --environment production', PADDLE_KEY);
  await page.goto(`${url}/subscriptions/${id}`);
  await inDialog(
    page,
    button(page.getByRole('region', { name: id }), 'Cancel subscription'),
    {},
    'Cancel subscription',
  );
  await sees(page, 'Cancellation asked for by admin@example.com');
  expect(paddle.subscription(id)).toMatchObject({ status: 'active', scheduled_change: { action: 'cancel' } });

  await page.goto(`${url}/attention`);
  await button(page, 'Cancel subscription').click({ timeout: 60_000 });
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(`${id}, paid for by ada@example.com.`);
  await expect(dialog).toContainText('ada@example.com loses access, plan listing');
  await photograph(page, 'cancel');
  await button(dialog, 'Cancel subscription').click();
  await sees(page, 'Subscription canceled.');
  await expect(page.getByText('Money returned, still entitled')).toHaveCount(0);
  expect(paddle.subscription(id).status).toBe('canceled');
  expect((await oarlock.api(`/entitlements?subscription_id=${id}`)).entitled).toBe(false);
});

import { button, expect, inDialog, sees, signIn, test } from '../support/browser';
import { PADDLE_KEY } from '../support/seller';

// The steps are those of "After a leaked secret" in docs/operating.md.
test('the runbook undoes a forger’s work for good', async ({ page, shop: { oarlock, seller, paddle, url } }) => {
  const victim = seller.buy();
  await oarlock.flush(paddle);
  const ahead = new Date(Date.now() + 50 * 60_000).toISOString();
  const forged = [
    seller.event(victim.id, { status: 'canceled', updated_at: ahead }, { occurred_at: ahead }),
    seller.event(victim.id, { id: paddle.newId('sub', Date.now()), customer_id: 'ctm_forger' }),
  ];
  for (const event of forged) await oarlock.deliver(event);
  const entitled = () =>
    Promise.all(
      [victim.customer, 'ctm_forger'].map(
        async (id) => (await oarlock.api(`/entitlements?customer_id=${id}`)).entitled,
      ),
    );
  expect(await entitled()).toEqual([false, true]);

  await signIn(page, url, 'admin');
  await page.goto(`${url}/settings`);
  await inDialog(page, 'Save a key', { 'API key': PADDLE_KEY }, 'Save key');
  await sees(page, 'No destination in Paddle points at');
  await inDialog(page, 'Add destination', { Name: 'Replacement', 'Signing secret': 'pdl_ntfset_replacement' });
  await expect(button(page, 'Revoke')).toHaveCount(2);
  await inDialog(page, button(page, 'Revoke').last(), {}, 'Revoke');
  await sees(page, 'Destination revoked');
  expect((await oarlock.deliver(forged[0])).status).toBe(401);
  expect(await page.content()).not.toMatch(/pdl_live_|pdl_ntfset_replacement/);

  await page.getByRole('link', { name: 'What it verified' }).last().click();
  await page.getByLabel('From').fill(new Date(Date.now() - 3_600_000).toISOString().slice(0, 16));
  await page.waitForURL(/from=/);
  await inDialog(page, 'Void all', { Note: 'The secret was in a public repository' }, 'Void 6 events');
  await sees(page, 'Finished: 6 voided');

  await page.getByRole('link', { name: 'Reconciliation' }).click();
  await button(page, 'Preview a forced resync').click();
  await sees(page, 'Gaining: 1 customer. Losing: 1 customer.');
  expect(await entitled()).toEqual([false, true]);
  await button(page, 'Run the forced resync').click();
  await sees(page, 'Oarlock corrected 1 subscription and ended 1 subscription that Paddle does not know');
  expect(await entitled()).toEqual([true, false]);

  for (const event of forged)
    expect((await oarlock.api(`/events/${event.event_id}/replay`, 'POST')).error.code).toBe('conflict');
  paddle.end(Date.now(), victim.id);
  await oarlock.flush(paddle, { secret: 'pdl_ntfset_replacement' });
  expect(await entitled()).toEqual([false, false]);
});

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { DAY, HOUR } from '../../lib/platform/time';
import { startStandIn } from '../../lib/simulator/stand-in/api';
import { deliver } from '../../lib/simulator/stand-in/deliver';
import { button, expect, inDialog, photograph, sees, signIn, test } from '../support/browser';
import { issueCertificate, OPENSSL } from '../support/certificates';
import { newInstallation, PASSWORD } from '../support/instance';
import { freePort } from '../support/ports';
import { newSeller, PADDLE_KEY } from '../support/seller';

const SANDBOX_KEY = PADDLE_KEY.replace('live', 'sdbx');

// Production makes its destination only for a public HTTPS address, so the browser finds one on loopback.
test.use({
  ignoreHTTPSErrors: true,
  launchOptions: [
    ({ launchOptions }, use) =>
      use({ ...launchOptions, args: [...launchOptions.args, '--host-resolver-rules=MAP oarlock.example 127.0.0.1'] }),
    { scope: 'worker' },
  ],
});
test.skip(!OPENSSL, 'It needs openssl.');

async function startRelay(oarlock) {
  const { cert, key } = issueCertificate(oarlock.folder);
  const port = await freePort();
  const relay = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (socket) =>
    pipeline(socket, connect(Number(oarlock.env.PORT), 'localhost'), socket, () => undefined),
  );
  await once(relay.listen(port, '127.0.0.1'), 'listening');
  return { url: `https://oarlock.example:${port}`, stop: () => relay.close() };
}

test('one key takes sandbox from an empty install to a first yes, and another takes production live', async ({
  page,
}) => {
  test.slow();
  const [sandbox, live] = [newSeller(1), newSeller(2)];
  // Their clocks start ten days ago, and the overview counts the last day.
  for (const seller of [sandbox, live]) seller.tick(10 * DAY - HOUR / 2);
  sandbox.paddle.addPrice('Support', 'Monthly', 500);
  const standIn = await startStandIn();
  standIn.accounts.set(SANDBOX_KEY, sandbox.paddle).set(PADDLE_KEY, live.paddle);
  const oarlock = await newInstallation({ PADDLE_API_URL: standIn.url });
  const [server, relay] = await Promise.all([oarlock.start(), startRelay(oarlock)]);
  const dialog = page.getByRole('dialog');
  const follow = (name) => page.getByRole('link', { name, exact: true }).first().click();
  const shoot = async (name) => photograph(page, `one-key-${name}`, { fullPage: (await dialog.count()) === 0 });
  const isEntitled = async ({ customer }, feature = 'directory') =>
    (await oarlock.api(`/entitlements?customer_id=${customer}&feature=${feature}`)).entitled;
  async function submit(name, picture?) {
    await expect(button(dialog, name)).toBeVisible();
    if (picture) await shoot(picture);
    await button(dialog, name).click();
    await expect(dialog).toHaveCount(0);
  }
  async function connectWith(key, picture) {
    await button(page, 'Connect Paddle').click();
    await dialog.getByLabel('API key').fill(key);
    await submit('Connect', picture);
    await sees(page, 'The import has been started');
  }
  async function createSiteKey() {
    await follow('Overview');
    await follow('Create a key');
    await inDialog(page, 'Create key', { Name: 'Website' });
    oarlock.key = await dialog.getByText(/^oar_(sandbox|production|live)_/).textContent();
    await submit('Done');
  }
  async function expectGreen(picture) {
    await follow('Overview');
    await sees(page, /Paddle sent [1-9]\d* events\..*none needs attention/);
    await expect(page.getByText('Set-up checklist')).toHaveCount(0);
    await shoot(picture);
  }
  /** Sends the new events as Paddle would, to each active destination with its own secret. */
  async function paddleDelivers() {
    for (const event of live.paddle.takeEvents())
      for (const { destination, endpoint_secret_key } of live.paddle.destinations.filter(({ active }) => active)) {
        const url = oarlock.url + new URL(destination).pathname;
        expect((await deliver(url, endpoint_secret_key, JSON.stringify(event))).status).toBe(200);
      }
  }

  await test.step('sandbox, on localhost', async () => {
    await page.goto(/http\S+setup\S+/.exec(server.stdout)[0]);
    await page.getByLabel('Email').fill('admin@example.com');
    await page.getByLabel('Password').fill(PASSWORD);
    await button(page, 'Create admin').click();
    await sees(page, 'Set-up checklist');
    await shoot('empty');
    await connectWith(SANDBOX_KEY, 'connect');
    await sees(page, 'A plan is ready for each of your products');
    await shoot('connected');
    await follow('See suggested plans');
    await sees(page, 'One for each product in Paddle');
    await shoot('suggested');

    await button(page, 'Edit first').first().click();
    await dialog.getByLabel('Features').fill('directory');
    await submit('Save plan', 'edit-first');
    await expect(button(page, 'Edit first')).toHaveCount(2);
    await button(page, 'Accept all').click();
    await dialog.getByLabel(/30 days/).check();
    await button(dialog, 'Accept all').click();
    await sees(dialog, 'Say how long a purchase lasts');
    await dialog.getByLabel('How long').selectOption('days');
    await dialog.getByLabel('Days', { exact: true }).fill('30');
    await submit('Accept all', 'accept');
    await sees(page, 'Once, for 30 days');
    await createSiteKey();

    const buyer = sandbox.buy();
    await expect.poll(() => isEntitled(buyer), { timeout: 15_000 }).toBe(true);
    expect(sandbox.paddle.destinations).toEqual([]);
    await expectGreen('sandbox-green');
    await follow('Settings');
    await sees(page, 'Oarlock reads sandbox’s events every few seconds');
    await shoot('sandbox-settings');
  });

  await test.step('production, at a public address', async () => {
    await page.goto('about:blank');
    await server.stop();
    await oarlock.start({ OARLOCK_URL: relay.url });
    const earlier = live.buy();
    live.paddle.takeEvents();
    await signIn(page, relay.url, 'admin');
    await page.goto(`${relay.url}/production`);
    await connectWith(PADDLE_KEY, 'connect-production');
    expect(live.paddle.destinations).toMatchObject([{ destination: `${relay.url}/paddle/webhook/production` }]);
    await expect(async () => {
      await page.reload();
      await expect(page.getByText('Set-up checklist')).toBeVisible({ timeout: 1000 });
      await expect(page.getByText('It starts when you connect')).toHaveCount(0, { timeout: 1000 });
    }).toPass({ timeout: 30_000 });
    await shoot('production-imported');
    await follow('Copy from sandbox');
    await button(page, 'Copy from sandbox').click();
    await expect(dialog.getByLabel(/Listing · Monthly/).first()).toHaveValue(live.listing.id);
    await sees(dialog, 'No live one is clearly the same');
    await shoot('copy');
    await button(dialog, 'Copy plans').click();
    await sees(dialog, 'Gaining: 1 customer');
    await submit('Confirm and save', 'copy-preview');
    await createSiteKey();
    const buyer = live.buy();
    await paddleDelivers();
    expect([await isEntitled(earlier), await isEntitled(buyer)]).toEqual([true, true]);
    await expectGreen('production-green');
  });

  await test.step('mend the destination, and change its secret', async () => {
    live.paddle.destinations[0].active = false;
    await follow('Settings');
    await button(page, 'Check Paddle’s side').click();
    await sees(page, 'Paddle’s side needs a change');
    await shoot('switched-off');
    await button(page, 'Mend').click();
    await submit('Mend', 'mend');
    await sees(page, 'A destination in Paddle points here');
    standIn.forbidden.add('notification-settings');
    await button(page, 'Check Paddle’s side').click();
    await sees(page, 'Paddle’s side could not be checked again');
    await shoot('unchecked');
    standIn.forbidden.clear();
    await button(page, 'Change secret').click();
    await submit('Change secret', 'change-secret');
    await sees(page, 'The secret is changed');
    await shoot('secret-changed');
    expect(live.paddle.destinations.map(({ active }) => active)).toEqual([false, true]);
    const buyer = live.buy();
    await paddleDelivers();
    expect(await isEntitled(buyer)).toBe(true);
    await expectGreen('still-green');
  });

  await test.step('a sandbox id in production is warned of', async () => {
    await follow('Plans');
    await inDialog(page, 'Add plan', { Key: 'pasted', 'Other price or product ids': sandbox.slot.id }, 'Save plan');
    await sees(page.getByRole('region', { name: 'pasted' }), 'This is a sandbox price');
    await shoot('pasted');
    await follow('Overview');
    await sees(page, 'Map prices to plans');
    await shoot('pasted-overview');
  });

  await page.goto('about:blank');
  await oarlock.remove();
  relay.stop();
  standIn.stop();
});

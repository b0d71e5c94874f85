import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { forgetCredentials } from '@/lib/admin/settings/credentials';
import { addDestination, listDestinations, revokeDestination } from '@/lib/admin/settings/destinations';
import { settingsOf } from '@/lib/admin/settings/environment-settings';
import { paddleAccess } from '@/lib/admin/settings/paddle-key';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { changeSigningSecret, connectPaddle } from '@/lib/operations/connect/connect';
import { readChecklist } from '@/lib/operations/health/checklist';
import { readHealth } from '@/lib/operations/health/problems';
import { pollSandbox } from '@/lib/operations/reconcile/poll';
import { titleOfRun } from '@/lib/operations/reconcile/report';
import { lastFinished } from '@/lib/operations/reconcile/runs';
import { WANTED_EVENTS } from '@/lib/paddle/event-types';
import { createSetting, mendSetting, switchOff } from '@/lib/paddle/notification-settings';
import { signatureHeader } from '@/lib/paddle/signature';
import { setVariables } from '@/lib/platform/config';
import { answerDestinationCall } from '@/lib/simulator/stand-in/destination-calls';
import { destinationPayload } from '@/lib/simulator/stand-in/payloads';
import { paddleError } from '@/lib/simulator/stand-in/reply';
import { sendTestPurchase } from '@/lib/simulator/test-purchase';
import { ABSENT, errorsIn } from '../paddle/files';
import { bulkDone } from '../support/bulk';
import { runJobs, withJobs } from '../support/jobs';
import {
  ADMIN,
  api,
  ask,
  deliver,
  dump,
  flush,
  keys,
  paddle,
  reconciled,
  seller,
  sql,
  standIn,
  withOarlock,
} from '../support/oarlock';
import { handle } from '../support/routes';
import { newSeller, PADDLE_KEY, SECRETS } from '../support/seller';

withOarlock();
withJobs();

const URL_HERE = 'https://oarlock.example/paddle/webhook/production';
const LENT = 'pdl_live_apikey_01lentlentlentlentlentlent_made-up';
const SANDBOX = { ...ADMIN, environment: 'sandbox' };
const SANDBOX_KEY = PADDLE_KEY.replace('live', 'sdbx');
const connect = (keys = {}) => connectPaddle(ADMIN, { key: PADDLE_KEY, ...keys });
const namesOf = ({ subscribed_events }) => subscribed_events.map(({ name }) => name).sort();
const codesOf = async (environment = 'production') => (await readHealth(environment)).problems.map(({ code }) => code);
const atAddress = (OARLOCK_URL) => {
  setVariables({ OARLOCK_URL });
  onTestFinished(() => setVariables({ OARLOCK_URL: 'https://oarlock.example' }));
};

/** Sends the event to each destination that Paddle would, and gives the statuses. */
function paddleDelivers(event, destinations = paddle.destinations) {
  const body = JSON.stringify(event);
  return Promise.all(
    destinations
      .filter((each) => each.active && namesOf(each).includes(event.event_type))
      .map(async ({ destination, endpoint_secret_key }) => {
        const headers = { 'paddle-signature': signatureHeader(endpoint_secret_key, body) };
        return (await handle(destination, { method: 'POST', body, headers })).status;
      }),
  );
}

beforeEach(async () => {
  await sql('DELETE FROM destinations');
  forgetCredentials();
  standIn.accounts.set(LENT, paddle).set(SANDBOX_KEY, paddle);
});

describe('connecting', () => {
  it('makes one destination however often it runs, takes its deliveries, and imports', async () => {
    const others = [`${URL_HERE}-old`, 'https://other.example/paddle/webhook/production'].map((url, place) =>
      destinationPayload(`ntfset_0${place}`, url, 'pdl_ntfset_other', ['customer.created']),
    );
    paddle.destinations.push(...structuredClone(others));
    const old = seller.buy();
    for (const { fault } of [...(await Promise.all([connect(), connect()])), await connect()]) expect(fault).toBeNull();
    expect(paddle.destinations).toMatchObject([...others, { destination: URL_HERE, active: true }]);
    expect(namesOf(paddle.destinations[2])).toEqual([...WANTED_EVENTS].sort());
    await runJobs();
    expect((await ask({ customer_id: old.customer })).entitled).toBe(true);
    expect(await paddleDelivers(seller.event(old.id), paddle.destinations.slice(2))).toEqual([200]);
    expect((await readHealth('production')).verdict).toBe('well');
  });

  it('makes one after a lost reply', async () => {
    standIn.intercept = (_, method) => (method === 'POST' ? 'drop' : undefined);
    expect((await connect()).fault).toBeNull();
    expect(await paddleDelivers(seller.event(seller.buy().id))).toEqual([200]);
  });

  it('adopts one that has its URL, switches it on, and keeps the events that it had', async () => {
    paddle.destinations.push({
      ...destinationPayload('ntfset_01', URL_HERE, 'pdl_ntfset_theirs', ['payout.paid']),
      active: false,
    });
    expect((await connect()).said).toContainEqual(expect.stringContaining('is mended'));
    expect(paddle.destinations.map(namesOf)).toEqual([[...WANTED_EVENTS, 'payout.paid'].sort()]);
    expect(await paddleDelivers(seller.event(seller.buy().id))).toEqual([200]);
    standIn.forbidden.add('notification_setting.write');
    expect((await connect()).fault).toBeNull();
  });

  it('names every missing permission at once', async () => {
    standIn.forbidden = new Set(['customers', 'events', 'transactions', 'notification_setting.write']);
    expect(await connect()).toEqual({
      fault: expect.stringMatching(
        /lacks customer.read, notification.read and notification_setting.write\..* lend a second key/,
      ),
      said: ['The API key is saved.', expect.stringContaining('Without transaction.read')],
    });
    standIn.forbidden.clear();
    expect((await connect({ key: undefined })).fault).toBeNull();
  });

  it('stores nothing of a lent key', async () => {
    standIn.forbidden.add(`notification-settings ${PADDLE_KEY}`);
    expect((await connect({ lent: LENT })).fault).toBeNull();
    await runJobs();
    expect([paddle.destinations.length, (await paddleAccess('production')).key, await codesOf()]).toEqual([
      1,
      PADDLE_KEY,
      [],
    ]);
    expect(JSON.stringify(await dump())).not.toMatch(/lentlent|pdl_ntfset/);
  });

  it('saves nothing for a key that Paddle refuses', async () => {
    await expect(connect({ key: `${PADDLE_KEY}x` })).rejects.toThrow('Nothing was saved');
    expect((await settingsOf('production')).paddle_key).toBeNull();
  });

  it.each([
    ['subscriptions', ['buy'], []],
    ['purchases that are in no plan yet', ['buyOnce'], []],
    ['purchases, when the key may not read payments', ['buyOnce'], ['transactions']],
    ['both, when the key may read only subscriptions', ['buy', 'buyOnce'], ['transactions', 'customers']],
  ])('refuses another account’s key for a seller of %s', async (_, sales, forbidden) => {
    await addDestination(ADMIN, 'By hand', SECRETS.production);
    for (let count = 0; count < 10; count += 1) for (const sell of sales) seller[sell]();
    await flush();
    const stranger = newSeller(2).paddle;
    standIn.accounts.set(PADDLE_KEY, stranger);
    standIn.forbidden = new Set(forbidden);
    await expect(connect()).rejects.toThrow('another account’s');
    expect([stranger.destinations, (await settingsOf('production')).paddle_key]).toEqual([[], null]);

    standIn.accounts.set(PADDLE_KEY, paddle);
    for (const customer of paddle.customers.values()) customer.status = 'archived';
    expect((await connect()).said).toContain('The API key is saved.');
  });

  describe('with a lent key that may read only destinations, after ten sales', () => {
    beforeEach(async () => {
      await connect();
      for (let count = 0; count < 10; count += 1) seller.buy();
      for (const event of paddle.takeEvents()) await paddleDelivers(event);
      standIn.forbidden = new Set(['subscriptions', 'transactions', 'customers'].map((list) => `${list} ${LENT}`));
    });

    it('makes no destination in another account', async () => {
      const stranger = newSeller(2).paddle;
      standIn.accounts.set(LENT, stranger);
      expect((await connect({ lent: LENT })).fault).toMatch(/lent key.*another account’s/);
      expect(stranger.destinations).toEqual([]);
    });

    it('mends the destination in the seller’s', async () => {
      paddle.destinations[0].active = false;
      expect((await connect({ lent: LENT })).fault).toBeNull();
      expect(paddle.destinations).toMatchObject([{ active: true }]);
    });

    it('replaces one that was deleted in Paddle, once it is revoked here too', async () => {
      const [{ id }] = paddle.destinations.splice(0);
      expect((await connect({ lent: LENT })).fault).toContain('revoke it here');
      await revokeDestination(ADMIN, `Paddle ${id}`);
      expect((await connect({ lent: LENT })).fault).toBeNull();
      expect(paddle.destinations).toMatchObject([{ active: true }]);
    });
  });

  it('calls its comparison the import until one reaches its end', async () => {
    standIn.intercept = ({ pathname, searchParams }) =>
      pathname === '/subscriptions' && searchParams.get('per_page') !== '1'
        ? paddleError(403, 'invalid_token')
        : undefined;
    await connect();
    await runJobs();
    standIn.intercept = undefined;
    const runs = [await lastFinished('production', ['full']), await reconciled(), await reconciled()];
    expect(runs.map(({ report }) => [titleOfRun({ kind: 'full', report }), report.ran_to_end])).toEqual([
      ['Import', false],
      ['Import', true],
      ['Full comparison', true],
    ]);
  });

  it('changes accounts by the manual’s steps', async () => {
    await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
    const imported = Array.from({ length: 10 }, () => seller.buy());
    paddle.takeEvents();
    await connect();
    await runJobs();
    const delivered = Array.from({ length: 10 }, () => seller.buyOnce());
    for (const event of paddle.takeEvents()) await paddleDelivers(event);
    const next = newSeller(2);
    standIn.accounts.set(LENT, next.paddle);

    await api('/grants', {
      method: 'POST',
      body: { customer_id: delivered[1].customer, plan: 'listing', note: 'Kept', ends_at: null },
    });
    const [old] = await listDestinations('production');
    await revokeDestination(ADMIN, old.name);
    await bulkDone('void', { destination: old.id });
    expect((await connect({ key: LENT })).fault).toBeNull();
    await runJobs();
    expect((await reconciled('force')).reason).toContain('once Paddle has delivered a sale');
    const buyer = next.buy();
    for (const event of next.paddle.takeEvents())
      await deliver(event, { secret: next.paddle.destinations[0].endpoint_secret_key });
    expect((await reconciled('force')).result).toBe('healed');

    const entitled = async ({ customer }) => (await ask({ customer_id: customer })).entitled;
    expect(await Promise.all([imported[0], delivered[0], delivered[1], buyer].map(entitled))).toEqual([
      false,
      false,
      true,
      true,
    ]);
    expect(await codesOf()).toEqual(['unmapped_price']);
  });

  it('replaces a destination whose secret was revoked', async () => {
    await connect();
    await revokeDestination(ADMIN, `Paddle ${paddle.destinations[0].id}`);
    await connect();
    expect(paddle.destinations).toMatchObject([{ active: false }, { destination: `${URL_HERE}/2`, active: true }]);
    expect(await paddleDelivers(seller.event(seller.buy().id))).toEqual([200]);
  });

  it.skipIf(ABSENT)('sends and answers what Paddle’s OpenAPI file describes', async () => {
    const exchanges = [];
    async function fetch(request) {
      const call = { method: request.method, path: new URL(request.url).pathname, body: await request.json() };
      const { status, body } = answerDestinationCall(paddle, call);
      exchanges.push({ ...call, status, reply: structuredClone(body) });
      return Response.json(body, { status });
    }
    const access = { environment: 'sandbox', key: SANDBOX_KEY, expiresAt: null, fetch };
    const setting = await createSetting(access, URL_HERE, ['api_key.revoked']);
    await mendSetting(access, setting, WANTED_EVENTS);
    await switchOff(access, setting);
    for (const { method, body, status, reply } of exchanges) {
      const path = `paths/~1notification-settings${method === 'POST' ? '/post' : '~1{notification_setting_id}/patch'}`;
      const json = 'content/application~1json/schema';
      expect(errorsIn(`${path}/requestBody/${json}`, body)).toBeNull();
      expect(errorsIn(`${path}/responses/${status}/${json}`, reply)).toBeNull();
    }
  });
});

it('changes the signing secret with no delivery refused, at every step of the way', async () => {
  await connect();
  const { id } = seller.buy();
  const [old] = structuredClone(paddle.destinations);
  const statuses = [];
  standIn.intercept = async (_, method) => {
    if (method !== 'GET') statuses.push(await paddleDelivers(seller.event(id)));
  };
  expect(await changeSigningSecret(ADMIN)).toBe(`${URL_HERE}/2`);
  expect(statuses).toEqual([[200], [200, 200], [200]]);
  expect(await codesOf()).toEqual([]);
  expect(await paddleDelivers(seller.event(id), [old])).toEqual([401]);
  expect((await handle(`${URL_HERE}/second`, { method: 'POST' })).status).toBe(404);
});

describe('at an address that Paddle cannot reach', () => {
  it.each(['http://localhost:3000', 'https://192.168.1.4', 'https://mac.local', 'http://oarlock.example'])(
    'makes no destination for %s, and production says so',
    async (url) => {
      atAddress(url);
      expect((await connectPaddle(SANDBOX, { key: SANDBOX_KEY })).fault).toBeNull();
      expect((await connect()).fault).toContain('Paddle cannot deliver');
      expect(paddle.destinations).toEqual([]);
    },
  );

  it('reads sandbox’s events with no run, is well, and never does so for production', async () => {
    atAddress('http://localhost:3000');
    await changeRules(SANDBOX, { catalogue: () => seller.catalogue });
    await connectPaddle(SANDBOX, { key: SANDBOX_KEY });
    await connect();
    await runJobs();
    forgetCredentials();
    const runs = await sql('SELECT id FROM runs');
    const { customer } = seller.buy();
    for (let count = 0; count < 3; count += 1) await pollSandbox();
    expect((await ask({ customer_id: customer }, { key: keys.sandbox })).entitled).toBe(true);
    expect((await ask({ customer_id: customer })).entitled).toBe(false);
    expect(await sql('SELECT id FROM runs')).toEqual(runs);
    expect((await readHealth('sandbox')).verdict).toBe('well');
    expect(await codesOf()).toEqual(['destination_misconfigured']);
    expect(await sendTestPurchase(SANDBOX)).toEqual({ unmapped: true });
  });
});

describe('the check of Paddle’s side', () => {
  const looks = () => standIn.requests.filter(({ pathname }) => pathname === '/notification-settings').length;
  beforeEach(() => connect().then(() => runJobs()));

  it('does not outlive the address that it was made for, and the next catch-up makes another', async () => {
    expect((await readChecklist('production')).paddleSide).toMatchObject({ problems: [] });
    atAddress('https://moved.example');
    expect((await readChecklist('production')).paddleSide).toBeNull();
    await reconciled('catch_up');
    expect((await readHealth('production')).problems).toMatchObject([
      { code: 'destination_misconfigured', message: expect.stringContaining('points at https://moved.example/') },
    ]);
  });

  it('keeps a warning that 0.2.0 stored, which names no address, while Paddle cannot be asked', async () => {
    const stored = { checked_at: new Date(), unchecked: null, problems: ['It is switched off.'], advice: [] };
    await sql(`UPDATE environments SET destination_check = $1 WHERE environment = 'production'`, [stored]);
    expect(await codesOf()).toEqual(['destination_misconfigured']);
    standIn.forbidden.add('notification-settings');
    await reconciled();
    expect(await codesOf()).toEqual(['destination_misconfigured']);
  });

  it('is made by a catch-up that finds an event undelivered, and by no other', async () => {
    paddle.destinations[0].active = false;
    const before = looks();
    await reconciled('catch_up');
    expect(looks()).toBe(before);
    seller.buy();
    await reconciled('catch_up');
    expect(await codesOf()).toEqual(['destination_misconfigured']);
  });
});

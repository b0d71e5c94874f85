import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, vi } from 'vitest';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { TABLES } from '@/lib/operations/backup/format';
import { saveRejections } from '@/lib/billing/journal/rejections';
import { signatureHeader } from '@/lib/paddle/signature';
import { setVariables } from '@/lib/platform/config';
import { connect, disconnect, pool } from '@/lib/platform/db/database';
import { startEmbedded } from '@/lib/platform/db/embedded';
import { migrate, newestMigration, readMigrations } from '@/lib/platform/db/migrate';
import { inspectDatabase } from '@/lib/platform/db/inspect';
import { forgetShared } from '@/lib/platform/shared';
import { runNow } from '@/lib/operations/reconcile/runner';
import { secretCheck } from '@/lib/admin/settings/credentials';
import { addDestination } from '@/lib/admin/settings/destinations';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { bindSecret } from '@/lib/admin/settings/root-secret';
import { createSiteKey } from '@/lib/admin/settings/site-keys';
import { startStandIn } from '@/lib/simulator/stand-in/api';
import { MOVABLE_CLOCK, setClocks } from './clock';
import { createDatabase, MIGRATED } from './postgres';
import { handle } from './routes';
import { newSeller, PADDLE_KEY, SECRETS } from './seller';
import { saveTurnedAway } from '@/lib/billing/journal/turned-away';

export const ON_PGLITE = !process.env.TEST_POSTGRES_URL;
export const ADMIN = { environment: 'production', actor: 'admin@example.com' };

/** The first two are set afresh before each test. */
export let seller, paddle, standIn, keys, databaseUrl;

export async function sql(text, values?) {
  return (await pool().query(text, values)).rows;
}

/** As a later migration may. Every test then fails on a statement that does not name its columns. */
async function addColumnEverywhere() {
  for (const table of [...TABLES, 'sessions', 'sign_in_attempts', 'leases'])
    await sql(`ALTER TABLE ${table} ADD COLUMN added_later text NOT NULL DEFAULT 'its default'`);
}

/** Returns the rows that this made, by table. */
async function connectSeller() {
  await bindSecret();
  for (const environment of ['sandbox', 'production'])
    await addDestination({ ...ADMIN, environment }, 'Paddle', SECRETS[environment]);
  keys = {
    manage: await createSiteKey(ADMIN, 'Manage', 'manage'),
    site: await createSiteKey(ADMIN, 'Site', 'site'),
    sandbox: await createSiteKey({ ...ADMIN, environment: 'sandbox' }, 'Sandbox', 'manage'),
  };
  const rows = {};
  for (const table of ['installation', 'environments', 'destinations', 'site_keys', 'audit_entries'])
    rows[table] = await sql(`SELECT * FROM ${table}`);
  return rows;
}

async function resetDatabase(connected) {
  await Promise.all([saveRejections(), saveTurnedAway()]);
  // Truncating a table replaces its files, which is slow, and most tests write to few tables.
  const [{ used }] = await sql(
    `SELECT string_agg(name, ', ') AS used FROM unnest($1::text[]) name WHERE pg_relation_size(name) > 0`,
    [[...TABLES, 'sessions', 'sign_in_attempts', 'leases']],
  );
  await sql(`TRUNCATE ${used} CASCADE; DROP FUNCTION IF EXISTS sabotage CASCADE`);
  for (const [table, rows] of Object.entries(connected))
    await sql(`INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`, [JSON.stringify(rows)]);
  for (const name of [
    'rules',
    'token issuers',
    'paddle requests',
    'highest versions',
    'credentials',
    'key uses',
    'turned away',
  ])
    forgetShared(name);
}

/** Gives the file its own database, and each test a connected seller with the catalogue saved. */
export function withOarlock({ poolSize: size = 10, target = undefined, server = undefined } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'oarlock-test-'));
  let embedded, connected;
  beforeAll(async () => {
    standIn = await startStandIn();
    setVariables({
      OARLOCK_SECRET: 'a secret for tests, long enough to pass',
      OARLOCK_LOG_LEVEL: 'silent',
      OARLOCK_URL: 'https://oarlock.example',
      PADDLE_API_URL: standIn.url,
      SMTP_URL: '',
    });
    const migration = newestMigration(process.cwd());
    if (ON_PGLITE) connect({ ...(embedded = await startEmbedded(folder, process.cwd())), migration });
    else {
      // A target may bring its own role or schema, so it starts from nothing.
      databaseUrl = await createDatabase(server?.() ?? process.env.TEST_POSTGRES_URL, target ? undefined : MIGRATED);
      const { url, poolSize } = target ? await target(databaseUrl) : { url: databaseUrl, poolSize: size };
      const found = await inspectDatabase(url, poolSize, secretCheck);
      connect({ ...found, migration, settings: { ...found.settings, search_path: `${found.schema}, pg_catalog` } });
    }
    await migrate(readMigrations(process.cwd()));
    if (ON_PGLITE) await sql('SET search_path = public, pg_catalog');
    await sql(MOVABLE_CLOCK);
    await addColumnEverywhere();
    connected = await connectSeller();
  });
  beforeEach(async () => {
    await setClocks(0);
    await resetDatabase(connected);
    seller = newSeller();
    ({ paddle } = seller);
    Object.assign(standIn, {
      accounts: new Map([[PADDLE_KEY, paddle]]),
      requests: [],
      forbidden: new Set(),
      requestsAMinute: Infinity,
      before: undefined,
      intercept: undefined,
    });
    await changeRules(ADMIN, { catalogue: () => seller.catalogue });
  });
  afterAll(async () => {
    standIn.stop();
    await disconnect();
    await embedded?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
}

export async function deliver(
  event,
  { environment = 'production', secret = SECRETS[environment], at = Date.now(), header = undefined } = {},
) {
  const body = typeof event === 'string' || event instanceof Uint8Array ? event : JSON.stringify(event);
  const headers = header === null ? {} : { 'paddle-signature': header ?? signatureHeader(secret, body, at) };
  const response = await handle(`/paddle/webhook/${environment}`, { method: 'POST', body, headers });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}

/** Delivers, in order, whatever has happened at Paddle since the last call. */
export async function flush(events = paddle.takeEvents()) {
  for (const event of events) expect(await deliver(event)).toMatchObject({ status: 200 });
  return events;
}

/** The same with the clocks set so that each event arrives as it happens. */
export async function flushOnTime() {
  for (const event of paddle.takeEvents()) {
    await setClocks(Date.parse(event.occurred_at) + 100 - vi.getRealSystemTime());
    expect(await deliver(event)).toMatchObject({ status: 200 });
  }
}

export async function bought(options?) {
  const purchase = seller.buy(options);
  await flush();
  return purchase;
}

export async function api(path, { method = 'GET', body = undefined, key = keys.manage } = {}) {
  const response = await handle(`/api/v1${path}`, {
    method,
    body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    headers: key ? { authorization: `Bearer ${key}` } : {},
  });
  const text = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    body: response.headers.get('content-type').includes('json') ? JSON.parse(text) : text,
  };
}

export async function ask(question, options?) {
  const { status, body } = await api(`/entitlements?${new URLSearchParams(question)}`, options);
  expect(status).toBe(200);
  return body;
}

export async function viewOf(id) {
  return (await ask({ subscription_id: id })).subscriptions[0];
}

export async function journalled({ event_id }) {
  return (await api(`/events/${event_id}`)).body;
}

export async function tokenFor(account, resource?, options?) {
  return (await api('/checkout-tokens', { method: 'POST', body: { account, resource }, ...options })).body.custom_data;
}

export async function reconciled(kind = 'full') {
  if (!(await sql(`SELECT FROM environments WHERE paddle_key IS NOT NULL`)).length)
    await setPaddleKey(ADMIN, PADDLE_KEY);
  return runNow(
    ADMIN,
    kind,
    () => undefined,
    () => undefined,
  );
}

/** Makes the database run `statement` whenever this subscription is written. Returns the way to undo that. */
export async function sabotage(id, statement = `RAISE EXCEPTION 'the disk is on fire'`) {
  await sql(`CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${statement}; RETURN NEW; END $$;
    CREATE TRIGGER sabotage BEFORE INSERT ON subscriptions FOR EACH ROW WHEN (NEW.id = '${id}') EXECUTE FUNCTION sabotage()`);
  return () => sql('DROP FUNCTION sabotage CASCADE');
}

/** Everything stored, as text, by table. */
export async function dump(tables = TABLES) {
  const contents = {};
  for (const table of tables) {
    const row = table === 'payloads' ? `event_id || encode(body, 'escape')` : 't::text';
    contents[table] = (await sql(`SELECT ${row} AS row FROM ${table} t ORDER BY 1`)).map((each) => each.row).join('\n');
  }
  return contents;
}

export async function expectMirrorToEqualPaddle() {
  const essence = (id, status, customer, period, change, prices) =>
    [id, status, customer, period?.ends_at, change?.action, ...prices].join(' ');
  const mirrored = (await sql('SELECT id, state FROM subscriptions')).map(({ id, state }) =>
    essence(
      id,
      state.status,
      state.customer_id,
      state.current_period,
      state.scheduled_change,
      state.items.map((item) => item.price_id),
    ),
  );
  const real = [...paddle.subscriptions.values()].map((each) =>
    essence(
      each.id,
      each.status,
      each.customer_id,
      each.current_billing_period,
      each.scheduled_change,
      each.items.map((item) => item.price.id),
    ),
  );
  expect(mirrored.sort()).toEqual(real.sort());
}

import { beforeEach, expect, it } from 'vitest';
import { billingOf } from '@/lib/billing/billing-page/billing';
import { countHoldings } from '@/lib/billing/entitlement/holders';
import { listHoldings } from '@/lib/billing/entitlement/holdings';
import { ask } from '@/lib/billing/entitlement/ask';
import { countByState } from '@/lib/billing/journal/read';
import { usesLinks } from '@/lib/billing/links/links';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { search } from '@/lib/operations/desk/search';
import { ADMIN, api, bought, flush, paddle, seller, sql, tokenFor, withOarlock } from '../support/oarlock';
import { statementsOf } from '../support/statements';

// One connection, because each keeps plans of its own.
withOarlock({ poolSize: 1 });

const ROWS = 3000;
const TABLES = ['subscriptions', 'purchases'];

beforeEach(async () => {
  await sql('DELETE FROM pg_statistic WHERE starelid = ANY($1::regclass[])', [TABLES]);
  for (const table of TABLES) await sql(`ALTER TABLE ${table} SET (autovacuum_enabled = off)`);
  await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
  seller.buyOnce([seller.pass]);
  await bought();
});

/** Copies the one real row of each table. `fields` is SQL for the columns that differ, in terms of `n`. */
async function copy(from, to, fields) {
  for (const table of TABLES)
    await sql(`INSERT INTO ${table} SELECT copy.* FROM (SELECT t FROM ${table} t WHERE id NOT LIKE 'copy%' LIMIT 1) real,
      generate_series(${from}, ${to}) n,
      jsonb_populate_record(real.t, jsonb_build_object('id', 'copy_' || n, 'transaction_id', 'txn_' || n, ${fields})) copy`);
}

const OWN = `'customer_id', 'ctm_' || n`;
const LINKED = `${OWN}, 'account', 'user-' || n`;
const analyze = () => sql(`ANALYZE ${TABLES.join(', ')}`);

const HISTORIES = {
  async 'nothing was linked'() {
    await copy(1, ROWS, OWN);
    await analyze();
    for (const table of TABLES) await sql(`UPDATE ${table} SET account = replace(id, 'copy_', 'user-')`);
  },
  async 'one tester held everything'() {
    await copy(-50, 0, `'account', 'tester'`);
    await analyze();
    await copy(1, ROWS, LINKED);
  },
  async 'everything was in sandbox'() {
    await copy(-ROWS, 0, `${LINKED}, 'environment', 'sandbox'`);
    await sql(
      TABLES.map(
        (table) => `CREATE TEMP TABLE kept_${table} AS SELECT * FROM ${table} WHERE environment = 'production';
      DELETE FROM ${table} WHERE environment = 'production'; ANALYZE ${table};
      INSERT INTO ${table} SELECT * FROM kept_${table}; DROP TABLE kept_${table}`,
      ).join(';'),
    );
    await copy(1, ROWS, LINKED);
  },
};

const nodesOf = (node) => [node, ...(node.Plans ?? []).flatMap(nodesOf)];

/** Runs `work`, and then each of its reads of those tables again under EXPLAIN. */
async function plansOf(work) {
  const reads = (await statementsOf(work)).filter(({ text }) =>
    /^\s*(SELECT|WITH subscribed)[^]*FROM (subscriptions|purchases|events|stored_views)/.test(text),
  );
  expect(reads).not.toEqual([]);
  const plans = [];
  for (const { text, values } of reads) {
    const [{ Plan }] = (await sql(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${text}`, values))[0]['QUERY PLAN'];
    const indexes = nodesOf(Plan).flatMap((node) => node['Index Name'] ?? []);
    plans.push({ text, indexes, buffers: Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks'] });
  }
  return plans;
}

it.for(Object.keys(HISTORIES))('reads a few pages a question, on statistics from when %s', async (history) => {
  await HISTORIES[history]();
  for (const [subject, prefix] of Object.entries({ account: 'user-', customer_id: 'ctm_', subscription_id: 'copy_' })) {
    const questions = Array.from({ length: 1000 }, (_, index) => ({ [subject]: `${prefix}${index + 1}` }));
    const [{ buffers }] = await plansOf(() => ask('production', questions));
    expect.soft(buffers, subject).toBeLessThan(12 * questions.length);
    const [lone] = await plansOf(() => ask('production', questions.slice(0, 1)));
    expect.soft(lone.buffers, `one ${subject}`).toBeLessThan(20);
  }
});

it.for(['never analysed', 'analysed'])('keeps no bad plan from when the tables were small and %s', async (state) => {
  if (state === 'analysed') await analyze();
  const lookups = [
    `stored_views('production', '{ctm_7}', '{}', '{}')`,
    `stored_views('production', '{}', '{user-7}', '{}')`,
    `stored_views('production', '{}', '{}', '{copy_7}')`,
    `lock_subscriptions('production', '{copy_7}')`,
  ];
  for (const lookup of lookups) for (let count = 0; count < 10; count += 1) await sql(`SELECT FROM ${lookup}`);
  await copy(1, ROWS, LINKED);
  for (const lookup of lookups) {
    const [{ Plan }] = (await sql(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT FROM ${lookup}`))[0]['QUERY PLAN'];
    expect.soft(Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks'], lookup).toBeLessThan(20);
  }
});

it.for(Object.keys(HISTORIES))('writes and serves the feed, on statistics from when %s', async (history) => {
  await HISTORIES[history]();
  const customData = await tokenFor('newcomer');
  const plans = await plansOf(async () => {
    seller.buy({ customData });
    seller.buyOnce([seller.pass], { customData });
    await flush(paddle.takeEvents());
    await api('/changes?limit=5');
  });
  for (const { text, buffers, indexes } of plans)
    expect.soft(buffers, `${text} by ${indexes.join(', ')}`).toBeLessThan(100);
});

it.for(Object.keys(HISTORIES))('reads one account’s billing, on statistics from when %s', async (history) => {
  await HISTORIES[history]();
  await sql(`INSERT INTO payments SELECT copy.* FROM (SELECT t FROM payments t LIMIT 1) real, generate_series(1, ${ROWS}) n,
    jsonb_populate_record(real.t, jsonb_build_object('id', 'txn_' || n, 'subscription_id', 'copy_' || n)) copy`);
  const [{ buffers, indexes }] = await plansOf(() => billingOf('production', { account: 'user-7' }));
  expect(buffers, indexes.join(', ')).toBeLessThan(50);

  await sql(`UPDATE subscriptions SET account = 'agency',
    memory = jsonb_set(memory::jsonb, '{claims,manual}', '{"account": "agency", "resource": null}')::json
    WHERE account ~ '^user-\\d{1,3}$'`);
  const { subscriptions, payments } = await billingOf('production', { account: 'agency' });
  expect([subscriptions.length, payments.length]).toEqual([999, 100]);
});

it('finds who holds a rare plan or a resource on an index, and a page of a common plan without reading the rest', async () => {
  await api('/grants', { method: 'POST', body: { account: 'a', plan: 'listing', note: 'Test', ends_at: null } });
  await sql(`INSERT INTO grants SELECT copy.* FROM grants real, generate_series(1, ${ROWS}) n,
    jsonb_populate_record(real, jsonb_build_object('id', 'copy_g' || n, 'resource', 'page-' || n)) copy`);
  await copy(1, ROWS, `${LINKED}, 'resource', 'page-' || n, 'plan', 'listing'`);
  await sql(`VACUUM ANALYZE ${TABLES.join(', ')}, grants`);
  const planOf = async (filter) => (await plansOf(() => listHoldings('production', filter)))[0];
  for (const filter of [{ plan: 'slot' }, { feature: 'featured' }])
    expect
      .soft((await planOf(filter)).indexes)
      .toEqual(['subscriptions_plans', expect.stringMatching(/^purchases_.*plan/), 'grants_held_plan']);
  expect
    .soft((await planOf({ resource: 'page-7' })).indexes)
    .toEqual([...TABLES, 'grants'].map((table) => `${table}_held_resource`));
  for (const filter of [{ plan: 'slot' }, { resource: 'page-7' }, { plan: 'listing', limit: 10, after: 'copy_2' }])
    expect.soft((await planOf(filter)).buffers).toBeLessThan(100);
});

it('counts the holdings of each plan up to a limit, without reading the rest', async () => {
  await api('/grants', { method: 'POST', body: { account: 'a', plan: 'slot', note: 'Test', ends_at: null } });
  await copy(1, ROWS, `${OWN}, 'plan', 'listing'`);
  await sql(`VACUUM ANALYZE ${TABLES.join(', ')}`);
  const count = () => countHoldings('production', ['listing', 'slot'], 20);
  expect(Object.fromEntries(await count())).toEqual({
    listing: { subscriptions: 20, purchases: 20, grants: 0 },
    slot: { subscriptions: 0, purchases: 1, grants: 1 },
  });
  for (const { buffers } of await plansOf(count)) expect.soft(buffers).toBeLessThan(100);
});

it.for([
  ['sandbox', LINKED],
  ['production', OWN],
])('finds that %s has no links without reading production through', async ([environment, fields]) => {
  await copy(1, ROWS, fields);
  await analyze();
  const [{ buffers }] = await plansOf(async () => expect(await usesLinks(environment)).toBe(false));
  expect(buffers).toBeLessThan(20);
});

it('counts the tabs of a filtered journal without reading it through for each empty one', async () => {
  await sql(`INSERT INTO events SELECT copy.* FROM events real, generate_series(1, ${ROWS}) n,
    jsonb_populate_record(real, jsonb_build_object('event_id', real.event_id || n)) copy`);
  await sql('VACUUM ANALYZE events');
  const count = () => countByState('production', { type: 'customer.created' }, 20);
  expect(await count()).toMatchObject({ applied: 20, recorded: 0 });
  expect((await plansOf(count))[0].buffers).toBeLessThan(100);
});

it('still searches accounts on the search indexes', async () => {
  await copy(1, ROWS, `'account', md5(n::text), 'resource', md5(n || 'r')`);
  await sql(`VACUUM ANALYZE ${TABLES.join(', ')}`);
  const plans = await plansOf(() => search('production', 'c4ca4238'));
  expect(plans.flatMap(({ indexes }) => indexes)).toEqual(
    expect.arrayContaining(['subscriptions_account_search', 'subscriptions_account_part', 'purchases_resource_part']),
  );
});

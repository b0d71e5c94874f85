// Plays random histories, and holds everything that the desk says of access to the API's own answers.
import { createGrant, previewRevocation, revokeGrant } from '@/lib/billing/grants/grants';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { expect, it, vi } from 'vitest';
import { publishExpiries } from '@/lib/billing/feed/expiry';
import { previewLink } from '@/lib/billing/links/link-import';
import { changeLink } from '@/lib/billing/links/links';
import { changeRules, previewRules } from '@/lib/billing/rule-changes/change-rules';
import { EXPORTS } from '@/lib/operations/desk/export';
import { readHeadline } from '@/lib/operations/desk/headline';
import { countUnlinked, listCustomers } from '@/lib/operations/desk/lists';
import { readSubject } from '@/lib/operations/desk/subject';
import { DAY, fromNow, now } from '@/lib/platform/time';
import { seeded } from '@/lib/simulator/stand-in/random';
import { setClocks } from '../support/clock';
import { ADMIN, api, deliver, flush, paddle, seller, sql, tokenFor, withOarlock } from '../support/oarlock';

withOarlock();

const SEEDS = (process.env.TEST_SEEDS ?? '1,2').split(',').map(Number);
const STEPS = 45;
const ACCOUNTS = ['ada', 'bo', 'cy'];
const RESOURCES = ['shop', 'cafe'];
const PLANS = ['free', 'listing', 'slot'];
const FEATURES = ['directory', 'featured', 'maps'];

const keyOf = ({ account, customer_id, resource, plan, feature }) =>
  [account ?? customer_id, resource, plan, feature].join('|');

/** Every question about every subject. */
async function askEverything(customers) {
  const subjects = [...ACCOUNTS.map((account) => ({ account })), ...customers.map((customer_id) => ({ customer_id }))];
  const about = [{}, ...PLANS.map((plan) => ({ plan })), ...FEATURES.map((feature) => ({ feature }))];
  const queries = subjects.flatMap((subject) =>
    [undefined, ...RESOURCES].flatMap((resource) => about.map((each) => ({ ...subject, resource, ...each }))),
  );
  const { results } = (await api('/entitlements/batch', { method: 'POST', body: { queries } })).body;
  const answers = new Map(queries.map((question, index) => [keyOf(question), results[index]]));
  return { queries, of: (question) => answers.get(keyOf(question)) };
}

const databaseTime = async () => (await sql('SELECT clock_timestamp() AS now'))[0].now;
const allIn = ({ subscriptions, purchases, grants }) => [...subscriptions, ...purchases, ...grants];

function randomCatalogue(pick) {
  const { listing, slot, legacy, lifetime, pass } = seller;
  const place = pick(['listing', 'slot', 'ignored', 'nowhere']);
  const plan = (key, price_ids, rest) => ({
    key,
    features: FEATURES.filter(() => pick([true, false])),
    price_ids: [...price_ids, ...(place === key ? [legacy.id] : [])],
    limits: pick([{}, { seats: 1 }, { seats: 5 }, { seats: null }]),
    ...rest,
  });
  return {
    default_plan: pick(['free', 'free', null]),
    plans: [
      plan('free', [], {}),
      plan('listing', [listing.id], { one_time: [{ price_id: lifetime.id }] }),
      plan('slot', [slot.id], {
        one_time: [{ price_id: pass.id, days: 30 }],
        limits_per_unit: { projects: pick([1, 2]) },
      }),
    ],
    ignored_price_ids: place === 'ignored' ? [legacy.id] : [],
  };
}

/** Each step returns the preview that was shown before it, if it has one. */
function stepsFor(pick, customers, answers) {
  const time = () => now().getTime();
  const link = () => ({ account: pick(ACCOUNTS), resource: pick([null, ...RESOURCES]) });
  const checkout = async () => {
    const { account, resource } = link();
    return { quantity: pick([1, 3]), customData: pick([true, true, false]) ? await tokenFor(account, resource) : null };
  };
  const held = [...ACCOUNTS.map((account) => ({ account })), ...customers.map((customer_id) => ({ customer_id }))];
  const any = (test) => pick(held.flatMap((subject) => allIn(answers.of(subject))).filter(test));
  const running = () => any(({ kind, status }) => kind === 'subscription' && status === 'active');
  const prices = [seller.listing, seller.slot, seller.legacy];
  const ifAny = (view, step) => view && step(view);
  let ahead = now().getTime() - vi.getRealSystemTime();
  const relink = () =>
    ifAny(
      any(({ kind }) => kind !== 'grant'),
      async (view) => {
        const [id, to] = [view.transaction_id ?? view.id, pick([link(), link(), null])];
        const impact = await previewLink('production', id, view, to);
        await changeLink(ADMIN, id, view, to);
        return impact;
      },
    );
  return [
    async () => void paddle.purchase(time(), pick(customers), pick(prices), await checkout()),
    async () =>
      void paddle.buyOnce(
        time(),
        pick(customers),
        [pick([seller.lifetime, seller.pass, seller.pass])],
        await checkout(),
      ),
    () => ifAny(running(), ({ id }) => paddle.end(time(), id, pick(['canceled', 'paused']))),
    () => ifAny(running(), ({ id }) => paddle.changePrice(time(), id, pick(prices), pick([1, 2]))),
    () =>
      ifAny(
        any(({ reason }) => reason === 'purchase'),
        (view) => void paddle.refund(time(), view.transaction_id),
      ),
    async () => {
      const owner = pick([
        { account: pick(ACCOUNTS) },
        { customer_id: pick(customers) },
        { ...link(), payer_id: pick(customers) },
      ]);
      const terms = { plan: pick(PLANS), note: 'Goodwill', ends_at: pick([null, fromNow(5 * DAY)]) };
      await createGrant(ADMIN, { resource: link().resource, ...owner, ...terms });
    },
    () =>
      ifAny(
        any(({ reason }) => reason === 'grant'),
        async ({ id }) => {
          const impact = await previewRevocation('production', id);
          await revokeGrant(ADMIN, id);
          return impact;
        },
      ),
    relink,
    relink,
    async () => {
      const body = randomCatalogue(pick);
      const { impact } = await previewRules('production', { catalogue: () => body });
      const dryRun = await api('/catalogue?dry_run=true', { method: 'PUT', body });
      if (dryRun.status !== 409) expect(dryRun.body).toMatchObject({ gaining: impact.gaining, losing: impact.losing });
      await changeRules(ADMIN, { catalogue: () => body });
      return impact;
    },
    async () => {
      await setClocks((ahead += pick([3, 20]) * DAY));
      if (pick([true, false])) await publishExpiries('production');
    },
  ];
}

function expectPreviewToHold({ named }, before, after, customers) {
  // Oarlock knows only the resources that something is held for. The preview's `everyone` speaks for the rest.
  const isKnown = (question) =>
    !question.resource ||
    [before, after].some((side) => allIn(side.of(question)).some(({ resource }) => resource === question.resource));
  const changed = (id, from, to) =>
    before.queries
      .filter(({ account, customer_id }) => (account ?? customer_id) === id)
      .filter(isKnown)
      .some((question) => {
        const [was, is] = [from.of(question), to.of(question)];
        const limit = ({ limits }, name) => (limits[name] === null ? Infinity : (limits[name] ?? 0));
        return (
          (was.entitled && !is.entitled) || ['seats', 'projects'].some((name) => limit(is, name) < limit(was, name))
        );
      });
  for (const subject of [
    ...ACCOUNTS.map((account) => ({ account })),
    ...customers.map((customer_id) => ({ customer_id })),
  ]) {
    const id = subject.account ?? subject.customer_id;
    const entry = named.find(({ account, customer_id }) => (account ?? customer_id) === id);
    const holdings = [before, after].flatMap((side) => allIn(side.of(subject)));
    // What is linked counts for its account, and someone who has never held anything cannot be named.
    const countable = holdings.length > 0 && (subject.account ?? holdings.every(({ account }) => account === null));
    if (!entry && !countable) continue;
    const today = (changes = []) => changes.some((change) => !change.startsWith('time on'));
    expect({ id, loses: today(entry?.loses), gains: today(entry?.gains) }).toEqual({
      id,
      loses: changed(id, before, after),
      gains: changed(id, after, before),
    });
  }
}

function expectLinesToHold(subject, lines, before, after) {
  const turned = (question) => after.of(question).entitled - before.of(question).entitled;
  const told = lines.flatMap(({ title, question }) =>
    [
      ...(title.startsWith('Access ') ? title : '').matchAll(/ (began|ended)(?: for (\w+)(?:, (?!and)(\w+))?)?/g),
    ].flatMap(([, verb, first, second]) =>
      [first ?? question.resource, ...(second ? [second] : [])].map((resource) => ({
        ...question,
        resource,
        turn: verb === 'began' ? 1 : -1,
      })),
    ),
  );
  for (const line of told) expect(line, JSON.stringify(subject)).toMatchObject({ turn: turned(line) });
  if (subject.account === undefined) return;
  for (const resource of [undefined, ...RESOURCES]) {
    const turn = turned({ ...subject, resource });
    const covers = (line) => line.turn === turn && [undefined, resource].includes(line.resource);
    if (turn !== 0) expect(told.some(covers), `${subject.account} ${resource} turned ${turn}`).toBe(true);
  }
}

/** The questions that may lead a page, from the API's lists alone. */
function leadersOf(subject, answers, views) {
  if (subject.account) return [subject];
  if (subject.subscription_id) {
    const { account, resource, customer_id } = views.find(({ id }) => id === subject.subscription_id);
    return [account ? { account, resource: resource ?? undefined } : { customer_id }];
  }
  const { subscriptions, purchases } = answers.of(subject);
  const accounts = [...subscriptions, ...purchases].flatMap(({ account }) => (account ? { account } : []));
  const entitled = accounts.filter((question) => answers.of(question).entitled);
  return [entitled, accounts, [subject]].find(({ length }) => length > 0);
}

async function exported(table, query = {}) {
  const file = await new Response(EXPORTS.get(table).open('production', query)).arrayBuffer();
  return parse(Buffer.from(file), { bom: true, columns: true });
}

async function expectListsToHold(headlines, views) {
  const { rows } = await listCustomers('production', {}, undefined, 50);
  const file = await exported('customers');
  for (const [place, { id, entitled }] of rows.entries())
    expect([entitled, file[place].entitled]).toEqual([headlines.get(id).entitled, String(headlines.get(id).entitled)]);
  const live = views.filter(({ entitled }) => entitled);
  const idsOf = (list) => list.map((row) => row.id ?? row.purchase_id ?? row.subscription_id).sort();
  const ofKind = (kind) => idsOf(live.filter((view) => view.kind === kind));
  expect(idsOf(await exported('subscriptions', { access: 'yes' }))).toEqual(ofKind('subscription'));
  expect(idsOf(await exported('purchases', { state: 'entitled' }))).toEqual(ofKind('purchase'));
  const unlinked = live.filter(({ kind, account }) => kind !== 'grant' && account === null).length;
  expect([
    (await exported('subscriptions', { status: 'unlinked' })).length,
    await countUnlinked('production', 100),
  ]).toEqual([unlinked, unlinked]);
}

it.each(SEEDS)('says only what the API answers, through history %i', async (seed) => {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const customers = ['kim', 'lee', 'max'].map((name) => paddle.addCustomer(seller.tick(), `${name}@example.com`));
  await flush();
  await changeRules(ADMIN, { catalogue: () => randomCatalogue(pick) });
  let before = await askEverything(customers);
  let since = await databaseTime();
  const past = [];

  for (let step = 0; step < STEPS; step += 1) {
    // Changes are told apart by their millisecond.
    await sleep(10);
    const preview = await pick(stepsFor(pick, customers, before))();
    for (const event of paddle.takeEvents()) expect((await deliver(event, { at: now().getTime() })).status).toBe(200);
    const after = await askEverything(customers);
    if (preview) expectPreviewToHold(preview, before, after, customers);

    const views = customers.flatMap((customer_id) => allIn(after.of({ customer_id })));
    const subjects = [
      ...customers.map((customer_id) => ({ customer_id })),
      ...ACCOUNTS.map((account) => ({ account })),
      ...views.flatMap(({ id, kind }) => (kind === 'subscription' ? { subscription_id: id } : [])).slice(-2),
    ];
    const headlines = new Map();
    for (const subject of subjects) {
      const details = await readSubject('production', subject);
      const { question, title } = await readHeadline('production', details);
      expect(leadersOf(subject, after, views).map(keyOf)).toContain(keyOf(question));
      const { entitled, plans } = after.of(question);
      const named =
        plans.length > 0 ? `Entitled to ${plans.map(({ key }) => key).join(', ')}` : 'Entitled, but to no plan';
      expect(title).toMatch(entitled ? named : /^No (paid )?access$/);
      headlines.set(subject.customer_id, { entitled });
      expectLinesToHold(
        subject,
        details.timeline.moments.filter(({ question, at }) => question && at > since),
        before,
        after,
      );
      const holdsAny = subject.customer_id === undefined || allIn(after.of(subject)).length > 0;
      if (step % 5 === 0 && holdsAny) past.push({ subject, at: await databaseTime(), entitled, step });
    }
    await expectListsToHold(headlines, views);
    [before, since] = [after, await databaseTime()];
  }

  for (const { subject, at, ...then } of past) {
    const { answer } = await readHeadline('production', await readSubject('production', subject), {}, at);
    expect({ subject, step: then.step, entitled: answer.entitled }).toEqual({ subject, ...then });
  }
});

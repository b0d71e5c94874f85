import { beforeEach, describe, expect, it } from 'vitest';
import { setPaddleKey, removePaddleKey } from '@/lib/admin/settings/paddle-key';
import { copyPlans, prepareCopy } from '@/lib/billing/rule-changes/copy';
import { listRealPrices } from '@/lib/billing/catalogue/prices';
import { acceptSuggestions, suggestPlans } from '@/lib/billing/catalogue/suggestions';
import { changeRules } from '@/lib/billing/rule-changes/change-rules';
import { currentRules } from '@/lib/billing/rules';
import { previewRemoval, removeTestTraffic } from '@/lib/billing/test-traffic/remove';
import { connectPaddle } from '@/lib/operations/connect/connect';
import { readChecklist } from '@/lib/operations/health/checklist';
import { findUnknownIds } from '@/lib/operations/health/checks/unknown-ids';
import { readHealth } from '@/lib/operations/health/problems';
import { sendTestPurchase } from '@/lib/simulator/test-purchase';
import { runJobs, withJobs } from '../support/jobs';
import { ADMIN, api, keys, ask, bought, paddle, reconciled, seller, standIn, withOarlock } from '../support/oarlock';
import { newSeller, PADDLE_KEY } from '../support/seller';

withOarlock();
withJobs();

const SANDBOX = { ...ADMIN, environment: 'sandbox' };
const SANDBOX_KEY = PADDLE_KEY.replace('live', 'sdbx');
const setPlans = (plans, scope = ADMIN, rest = {}) => changeRules(scope, { catalogue: () => ({ plans, ...rest }) });
const held = async () => (await currentRules('production')).catalogue;
let sandbox;

async function importSandbox() {
  standIn.accounts.set(SANDBOX_KEY, sandbox.paddle);
  await connectPaddle(SANDBOX, { key: SANDBOX_KEY });
  await runJobs();
}

beforeEach(async () => {
  sandbox = newSeller(2);
  await setPlans([]);
});

describe('suggested plans', () => {
  const suggested = async (environment = 'production') =>
    suggestPlans((await currentRules(environment)).catalogue, await listRealPrices(environment));
  const accept = async (products, timed = []) =>
    changeRules(ADMIN, { catalogue: acceptSuggestions(await listRealPrices('production'), products, timed) });

  it('has one for each product on sale, and takes a one-time price only with how long it lasts', async () => {
    paddle.addPrice('Quote', 'Agreed', 100, { type: 'custom' });
    const book = paddle.addOneTimePrice('Book', 'PDF', 900);
    const { customer } = await bought();
    await reconciled();
    const products = (await suggested()).map(({ product_id }) => product_id);
    await expect(accept([book.product_id])).rejects.toThrow('say how long it lasts');
    await accept(products, [{ price_id: seller.pass.id, days: 30 }]);
    const bare = { features: [], product_ids: [] };
    expect((await held()).plans).toEqual([
      { ...bare, key: 'listing', name: 'Listing', price_ids: [seller.listing.id] },
      {
        ...bare,
        key: 'slot',
        name: 'Slot',
        price_ids: [seller.slot.id],
        one_time: [{ price_id: seller.pass.id, days: 30 }],
      },
    ]);
    expect((await ask({ customer_id: customer, plan: 'listing' })).entitled).toBe(true);
    expect((await suggested()).map(({ plan }) => plan.key)).toEqual(['book']);
    await expect(accept(products)).rejects.toThrow('have changed since you looked');
  });

  it('has none for what is ignored, covered or archived, or came with test traffic', async () => {
    paddle.products.get(paddle.addPrice('Retired', 'Monthly', 100).product_id).status = 'archived';
    await setPlans([{ key: 'all', product_ids: [seller.slot.product_id] }], ADMIN, {
      ignored_price_ids: [seller.listing.id, seller.lifetime.id],
    });
    await reconciled();
    await sendTestPurchase(SANDBOX, {});
    expect([...(await suggested()), ...(await suggested('sandbox'))]).toEqual([]);
  });

  it('gives keys that clash with none, in any script', async () => {
    for (const name of ['Pro', 'PRO!', 'Профи', '専門', '🚀', '⭐', 'x'.repeat(200)])
      paddle.addPrice(name, 'Monthly', 1);
    await setPlans([{ key: 'PRO' }]);
    await reconciled();
    await accept((await suggested()).map(({ product_id }) => product_id));
    expect((await held()).plans.map(({ key }) => key).sort()).toEqual(
      ['PRO', 'listing', 'slot', 'pro-2', 'pro-3', 'профи', '専門', 'plan', 'plan-2', 'x'.repeat(40)].sort(),
    );
  });
});

describe('copying from sandbox', () => {
  const prepare = async () => prepareCopy(await findUnknownIds('production'));
  async function copy(choices = {}) {
    const prepared = await prepare();
    const chosen = (field) => {
      const { id, suggested } = prepared.slots.find((slot) => slot.field === field);
      return choices[id] ?? suggested ?? '';
    };
    return changeRules(ADMIN, { catalogue: copyPlans(prepared, chosen) });
  }

  it('brings features, limits and the default plan, keeps what is live, and brings no sandbox id', async () => {
    await reconciled().then(importSandbox);
    const listing = { key: 'listing', features: ['directory'], limits: { photos: 5 }, limits_per_unit: { seats: 1 } };
    await setPlans(
      [
        { key: 'free', features: ['search'] },
        { ...listing, price_ids: [sandbox.listing.id], one_time: [{ price_id: sandbox.lifetime.id }] },
        { key: 'slot', product_ids: [sandbox.slot.product_id], one_time: [{ price_id: sandbox.pass.id, days: 30 }] },
      ],
      SANDBOX,
      { default_plan: 'free', ignored_price_ids: [sandbox.legacy.id] },
    );
    await setPlans([
      { key: 'own' },
      { key: 'listing', features: ['old'], price_ids: [seller.legacy.id, sandbox.listing.id] },
    ]);
    const { catalogue } = await copy({ [sandbox.lifetime.id]: '' });
    expect(catalogue).toMatchObject({
      default_plan: 'free',
      plans: [
        { key: 'own' },
        { ...listing, price_ids: [seller.legacy.id, seller.listing.id] },
        { key: 'free', features: ['search'] },
        { key: 'slot', product_ids: [seller.slot.product_id], one_time: [{ price_id: seller.pass.id, days: 30 }] },
      ],
    });
    for (const id of [...sandbox.paddle.prices.keys(), ...sandbox.paddle.products.keys(), seller.lifetime.id])
      expect(JSON.stringify(catalogue)).not.toContain(id);
    expect((await copy({ [sandbox.lifetime.id]: '' })).catalogue).toEqual(catalogue);
  });

  it('suggests by name and interval, and nothing that is in doubt or of the other kind', async () => {
    const yearly = { billing_cycle: { interval: 'year', frequency: 1 } };
    const ours = ['Renamed', 'Doubled', 'Sold once', 'Other interval'].map((name) =>
      sandbox.paddle.addPrice(name, 'Standard', 100),
    );
    const renamed = paddle.addPrice('renamed', 'Per month', 200);
    paddle.addPrice('renamed', 'Standard', 2000, yearly);
    for (const amount of [100, 200]) paddle.addPrice('Doubled', 'Standard', amount);
    paddle.addOneTimePrice('Sold once', 'Standard', 100);
    paddle.addPrice('Other interval', 'Standard', 100, yearly);
    await reconciled().then(importSandbox);
    await setPlans([{ key: 'all', price_ids: ours.map(({ id }) => id) }], SANDBOX);
    expect((await prepare()).slots.map(({ suggested }) => suggested)).toEqual([renamed.id, null, null, null]);
  });

  it('refuses a price that is not live, of the other kind or chosen twice, and a catalogue that the site manages', async () => {
    await reconciled().then(importSandbox);
    await expect(copy()).rejects.toThrow('no plans to copy');
    await setPlans(sandbox.catalogue.plans, SANDBOX);
    for (const { id } of [sandbox.listing, seller.lifetime])
      await expect(copy({ [sandbox.listing.id]: id })).rejects.toThrow('no such price');
    await expect(copy({ [sandbox.listing.id]: seller.slot.id })).rejects.toThrow('chosen twice');
    await setPlans([{ key: 'Slot' }]);
    await expect(copy()).rejects.toThrow('already a plan with the key “Slot”');
    await changeRules(ADMIN, { catalogue: () => ({ plans: [] }), bySite: true });
    await expect(copy()).rejects.toThrow('Your site manages this catalogue');
  });
});

describe('a price that Paddle lacks', () => {
  const warnings = async () =>
    (await readHealth('production')).problems.flatMap(({ code, message }) => (code === 'unknown_price' ? message : []));

  it('is warned of only once the present key has read the list, and until a catch-up finds it', async () => {
    const custom = paddle.addPrice('Quote', 'Agreed', 100, { type: 'custom' });
    const { id, product_id } = sandbox.slot;
    await setPlans([{ key: 'pro', price_ids: [id, custom.id, seller.legacy.id], product_ids: [product_id] }]);
    expect(await warnings()).toEqual([]);
    await reconciled();
    expect(await warnings()).toEqual([
      `${id}, in the plan pro, is not in Paddle’s list for production`,
      `${product_id}, in the plan pro, has no price in Paddle’s list for production`,
    ]);
    expect((await readChecklist('production')).unknownIds).toHaveLength(2);
    await setPaddleKey(ADMIN, `${PADDLE_KEY}x`);
    expect(await warnings()).toEqual([]);
    await setPaddleKey(ADMIN, PADDLE_KEY);

    const [fresh, sold] = [paddle.addOneTimePrice('New', 'Once', 1), paddle.addPrice('New', 'Monthly', 1)];
    await setPlans([{ key: 'pro', price_ids: [sold.id], one_time: [{ price_id: fresh.id }] }]);
    await bought({ price: sold });
    expect(await warnings()).toEqual([expect.stringContaining(fresh.id)]);
    await reconciled('catch_up');
    expect(await warnings()).toEqual([]);
  });

  it('is called sandbox’s, even with no API key', async () => {
    await importSandbox();
    await removePaddleKey(ADMIN);
    await setPlans([{ key: 'pro', price_ids: [sandbox.slot.id, seller.slot.id] }]);
    expect(await warnings()).toEqual([
      `${sandbox.slot.id}, in the plan pro, is a sandbox price, which nobody can buy in production`,
    ]);
  });

  it('is kept off the pricing page', async () => {
    const onSale = async () => (await api('/plans', { key: keys.site })).body.plans[0].prices.map(({ id }) => id);
    const mistyped = `pri_${'7'.repeat(26)}`;
    await importSandbox();
    await setPlans([{ key: 'pro', price_ids: [sandbox.slot.id, seller.slot.id, mistyped] }]);
    expect(await onSale()).toEqual([seller.slot.id, mistyped]);
    await setPaddleKey(ADMIN, PADDLE_KEY);
    await reconciled();
    expect(await onSale()).toEqual([seller.slot.id]);
  });

  it('is kept off it even when there are more than can be warned of', async () => {
    const mistyped = Array.from({ length: 150 }, (_, place) => `pri_${String(place).padStart(26, '7')}`);
    await setPlans([{ key: 'pro', price_ids: [...mistyped, seller.slot.id] }]);
    await setPaddleKey(ADMIN, PADDLE_KEY);
    await reconciled();
    expect((await api('/plans')).body.plans[0].prices.map(({ id }) => id)).toEqual([seller.slot.id]);
    expect(await warnings()).toHaveLength(100);
  });

  it('is not a test price, even once the test traffic is removed', async () => {
    await importSandbox();
    await sendTestPurchase(SANDBOX, {});
    const price_ids = (await readChecklist('sandbox')).testPrices.map(({ id }) => id);
    expect(price_ids).toHaveLength(1);
    await setPlans([{ key: 'pro', price_ids }], SANDBOX);
    expect(await findUnknownIds('sandbox')).toEqual([]);
    await removeTestTraffic(SANDBOX, (await previewRemoval('sandbox')).traffic);
    expect(await findUnknownIds('sandbox')).toEqual([]);
  });
});

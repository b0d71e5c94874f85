import fc from 'fast-check';

const one = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
/** Drops the fields that are undefined, which the client would refuse. */
const record = (fields) => fc.record(fields).map((value) => JSON.parse(JSON.stringify(value)));

const PLANS = ['free', 'solo', 'team'];
const FEATURES = ['read', 'export', 'audit'];
const PRICES = ['pri_a', 'pri_b', 'pri_c'];
const PRODUCTS = ['pro_a', 'pro_b'];
const ONE_TIME_PRICES = ['pri_pass', 'pri_ticket'];
export const ACCOUNTS = ['ann', 'bob'];

/** The first two are one customer with a subscription for each of two resources. The last has no account. */
export const BUYERS = [
  { account: 'ann', resource: 'r1', email: 'ann@example.com' },
  { account: 'ann', resource: 'r2', email: 'Ann@example.com' },
  { account: 'bob', email: 'bob@example.com' },
  { email: 'stranger@example.com' },
];

const [plan, feature, account, resource] = [PLANS, FEATURES, ACCOUNTS, ['r1', 'r2']].map((list) => one(...list));
const buyer = one(0, 0, 1, 2, 3);
const terms = record({
  features: fc.subarray(FEATURES),
  limits: maybe(record({ projects: one(1, 5, null) })),
  limits_per_unit: maybe(record({ seats: one(1, 2) })),
});
const ownerOfEach = (ids) => fc.tuple(...ids.map(() => one(...PLANS, 'solo', 'team', 'ignored', 'nobody')));

/** Each price and product is in one plan, on the ignore list, or nowhere. */
const catalogue = fc
  .record({
    default_plan: one('free', null),
    terms: fc.tuple(terms, terms, terms),
    prices: ownerOfEach(PRICES),
    products: ownerOfEach(PRODUCTS),
    oneTime: ownerOfEach(ONE_TIME_PRICES),
    days: fc.tuple(one(3, 10), one(3, null)),
  })
  .map(({ default_plan, terms, prices, products, oneTime, days }) => {
    const of = (key, ids, owners) => ids.filter((_, place) => owners[place] === key);
    return {
      default_plan,
      plans: PLANS.map((key, place) => ({
        key,
        ...terms[place],
        price_ids: of(key, PRICES, prices),
        product_ids: of(key, PRODUCTS, products),
        one_time: of(key, ONE_TIME_PRICES, oneTime).map((price_id) => ({
          price_id,
          days: days[ONE_TIME_PRICES.indexOf(price_id)],
        })),
      })),
      ignored_price_ids: [...of('ignored', PRICES, prices), ...of('ignored', ONE_TIME_PRICES, oneTime)],
      ignored_product_ids: of('ignored', PRODUCTS, products),
    };
  });

const step = record({
  kind: one('step'),
  buyer,
  /** Chooses among the steps that are possible by then. */
  choice: fc.nat(),
  oneTimePrice: one('pri_pass', ...ONE_TIME_PRICES),
  options: record({
    price: one(...PRICES),
    // With no product it would be test traffic, for which the portal has no links.
    product: one(...PRODUCTS, 'pro_other'),
    quantity: maybe(one(2, 7)),
    amount: maybe(one(0, 990, 12_000)),
    interval: maybe(one({ unit: 'year', count: 1 }, { unit: 'week', count: 2 })),
  }),
});

const move = fc.oneof(
  { weight: 14, arbitrary: step },
  { weight: 3, arbitrary: record({ kind: one('wait'), days: one(1, 3, 8, 40) }) },
  {
    weight: 2,
    arbitrary: record({
      kind: one('grant'),
      terms: record({ account, plan: one(...PLANS, 'unknown'), resource: maybe(resource), quantity: maybe(one(3)) }),
      days: one(-1, 2, 2, 9, null),
      idempotencyKey: maybe(one('first', 'second')),
    }),
  },
  { weight: 1, arbitrary: record({ kind: one('revoke'), choice: fc.nat() }) },
  { weight: 1, arbitrary: record({ kind: one('push'), catalogue }) },
);

/** A seller's rules, and what happens to them. Each move comes with what to ask afterwards. */
export function histories({ seed, count, moves }) {
  const filter = record({ plan: maybe(plan), feature: maybe(feature), resource: maybe(resource) });
  const history = fc.record({
    catalogue,
    pastDueDays: one(2, 0, 5, null),
    moves: fc.array(fc.record({ move, filter }), { minLength: moves, maxLength: moves }),
  });
  return fc.sample(history, { seed, numRuns: count, unbiased: true });
}

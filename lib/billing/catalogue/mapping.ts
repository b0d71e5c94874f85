import type { Item } from '../../paddle/entities';
import type { Catalogue, Plan } from './catalogue';

export type Target = Plan | 'ignored';

/** The catalogue by price and by product. */
export interface Mapping {
  prices: Map<string, Target>;
  products: Map<string, Target>;
  /** The one-time prices. `days` is absent for those that last for ever. */
  oneTime: Map<string, { plan: Plan; days?: number }>;
  plans: Map<string, Plan>;
}

export function mappingOf({ plans, ignored_price_ids, ignored_product_ids }: Catalogue): Mapping {
  function index(ignored: string[], list: 'price_ids' | 'product_ids'): Map<string, Target> {
    return new Map<string, Target>([
      ...ignored.map((id) => [id, 'ignored'] as const),
      ...plans.flatMap((plan) => plan[list].map((id) => [id, plan] as const)),
    ]);
  }
  return {
    prices: index(ignored_price_ids, 'price_ids'),
    products: index(ignored_product_ids, 'product_ids'),
    oneTime: new Map(
      plans.flatMap((plan) => (plan.one_time ?? []).map(({ price_id, days }) => [price_id, { plan, days }])),
    ),
    plans: new Map(plans.map((plan) => [plan.key, plan])),
  };
}

/** Whatever is said of the price wins over what is said of its product. */
export function targetOf(mapping: Mapping, item: Pick<Item, 'price_id' | 'product_id'>): Target | undefined {
  return mapping.prices.get(item.price_id) ?? mapping.products.get(item.product_id ?? '');
}

/** For a one-time line, which `price_ids` and `product_ids` say nothing about. */
export function isIgnored(mapping: Mapping, { price_id, product_id }: Pick<Item, 'price_id' | 'product_id'>): boolean {
  return mapping.prices.get(price_id) === 'ignored' || mapping.products.get(product_id ?? '') === 'ignored';
}

export function unmappedPrices(mapping: Mapping, items: Item[]): string[] {
  return [...new Set(items.filter((item) => !targetOf(mapping, item)).map((item) => item.price_id))];
}

function meaning(target?: Target, days?: number): string {
  return JSON.stringify(
    typeof target === 'object' ? [target.key, target.features, target.limits, target.limits_per_unit, days] : [target],
  );
}

/** The one-time prices that grant something else under `after`. */
export function remappedOneTimeIds(before: Mapping, after: Mapping): string[] {
  const of = ({ oneTime }: Mapping, id: string): string => meaning(oneTime.get(id)?.plan, oneTime.get(id)?.days);
  return [...new Set([...before.oneTime.keys(), ...after.oneTime.keys()])].filter(
    (id) => of(before, id) !== of(after, id),
  );
}

/** The prices and products that grant something else under `after`. */
export function remappedIds(before: Mapping, after: Mapping): string[] {
  return (['prices', 'products'] as const).flatMap((kind) =>
    [...new Set([...before[kind].keys(), ...after[kind].keys()])].filter(
      (id) => meaning(before[kind].get(id)) !== meaning(after[kind].get(id)),
    ),
  );
}

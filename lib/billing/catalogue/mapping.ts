import type { Item } from '../../paddle/entities';
import type { Catalogue, Plan } from './catalogue';

export type Target = Plan | 'ignored';

/** The catalogue by price and by product. */
export interface Mapping {
  prices: Map<string, Target>;
  products: Map<string, Target>;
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
    plans: new Map(plans.map((plan) => [plan.key, plan])),
  };
}

/** Whatever is said of the price wins over what is said of its product. */
export function targetOf(mapping: Mapping, item: Pick<Item, 'price_id' | 'product_id'>): Target | undefined {
  return mapping.prices.get(item.price_id) ?? mapping.products.get(item.product_id ?? '');
}

export function unmappedPrices(mapping: Mapping, items: Item[]): string[] {
  return [...new Set(items.filter((item) => !targetOf(mapping, item)).map((item) => item.price_id))];
}

/** The prices and products that grant something else under `after`. */
export function remappedIds(before: Mapping, after: Mapping): string[] {
  const meaning = (target?: Target): string =>
    JSON.stringify(typeof target === 'object' ? [target.key, target.features] : [target]);
  return (['prices', 'products'] as const).flatMap((kind) =>
    [...new Set([...before[kind].keys(), ...after[kind].keys()])].filter(
      (id) => meaning(before[kind].get(id)) !== meaning(after[kind].get(id)),
    ),
  );
}

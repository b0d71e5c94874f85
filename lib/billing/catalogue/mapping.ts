import type { Mapping as MappingTo } from '../../../client/src/mapping';
import type { Item } from '../../paddle/entities';
import type { Plan } from './catalogue';

export { mappingOf, targetOf, unmappedPrices } from '../../../client/src/mapping';

export type Target = Plan | 'ignored';
export type Mapping = MappingTo<Plan>;

/** For a one-time line, which `price_ids` and `product_ids` say nothing about. */
export function isIgnored(mapping: Mapping, { price_id, product_id }: Pick<Item, 'price_id' | 'product_id'>): boolean {
  return mapping.prices.get(price_id) === 'ignored' || mapping.products.get(product_id ?? '') === 'ignored';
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

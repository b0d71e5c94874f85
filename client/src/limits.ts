import type { CatalogueView, Limits, PlanQuantity } from './types.ts';

export const NO_CATALOGUE: CatalogueView = { kind: 'catalogue', default_plan: null, plans: [] };

/**
 * Every limit that the catalogue names: the largest among the plans held, plus what each gives for every unit held.
 * Everyone holds one of the default plan. Null, for no limit, outranks any number.
 */
export function limitsOf({ plans, default_plan }: CatalogueView, held: PlanQuantity[]): Limits {
  if (plans.length === 0) return {};
  const largest = new Map<string, number>();
  const added = new Map<string, number>();
  for (const { key, limits, limits_per_unit } of plans) {
    const quantity = held.find((plan) => plan.key === key)?.quantity ?? (key === default_plan?.key ? 1 : undefined);
    for (const [name, limit] of Object.entries(limits))
      largest.set(name, Math.max(largest.get(name) ?? 0, quantity === undefined ? 0 : (limit ?? Infinity)));
    for (const [name, each] of Object.entries(limits_per_unit))
      added.set(name, (added.get(name) ?? 0) + each * (quantity ?? 0));
  }
  return Object.fromEntries(
    [...new Set([...largest.keys(), ...added.keys()])].sort().map((name) => {
      const limit = (largest.get(name) ?? 0) + (added.get(name) ?? 0);
      return [name, limit === Infinity ? null : Math.min(limit, Number.MAX_SAFE_INTEGER)];
    }),
  );
}

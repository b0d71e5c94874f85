import { Problem } from '../../platform/problem';
import type { Catalogue, Plan } from './catalogue';

/** One change to whatever the catalogue then is, so two admins do not undo each other's work. */
export type Edit = (catalogue: Catalogue) => Catalogue;

function without(catalogue: Catalogue, ids: string[]): Catalogue {
  const rest = (list: string[]): string[] => list.filter((id) => !ids.includes(id));
  return {
    plans: catalogue.plans.map((plan) => ({
      ...plan,
      price_ids: rest(plan.price_ids),
      product_ids: rest(plan.product_ids),
    })),
    ignored_price_ids: rest(catalogue.ignored_price_ids),
    ignored_product_ids: rest(catalogue.ignored_product_ids),
  };
}

/** Moves a price or product into a plan, which is made if it is new, or with `null` onto the ignore list. */
export function assign(kind: 'price' | 'product', id: string, planKey: string | null): Edit {
  return (given) => {
    const catalogue = without(given, [id]);
    if (planKey === null) {
      catalogue[`ignored_${kind}_ids`].push(id);
      return catalogue;
    }
    let plan = catalogue.plans.find(({ key }) => key === planKey);
    if (!plan) {
      plan = { key: planKey, name: planKey, features: [], price_ids: [], product_ids: [] };
      catalogue.plans.push(plan);
    }
    plan[`${kind}_ids`].push(id);
    return catalogue;
  };
}

export function unassign(id: string): Edit {
  return (catalogue) => without(catalogue, [id]);
}

/** Replaces the plan that had `oldKey`, or adds one. */
export function savePlan(oldKey: string | null, plan: Plan): Edit {
  return (catalogue) => {
    if (oldKey === null) return { ...catalogue, plans: [...catalogue.plans, plan] };
    if (!catalogue.plans.some(({ key }) => key === oldKey))
      throw new Problem('conflict', 'Someone removed that plan. Reload the page.');
    return { ...catalogue, plans: catalogue.plans.map((each) => (each.key === oldKey ? plan : each)) };
  };
}

export function removePlan(key: string): Edit {
  return (catalogue) => ({ ...catalogue, plans: catalogue.plans.filter((plan) => plan.key !== key) });
}

/** For the audit log. */
export function describeChange(before: Catalogue, after: Catalogue): string {
  const old = new Map(before.plans.map((plan) => [plan.key, JSON.stringify(plan)]));
  const ignored = (catalogue: Catalogue): string =>
    [...catalogue.ignored_price_ids, ...catalogue.ignored_product_ids].join();
  const parts = [
    ...after.plans
      .filter((plan) => old.get(plan.key) !== JSON.stringify(plan))
      .map(({ key }) => `${old.has(key) ? 'Changed' : 'Added'} plan ${key}`),
    ...before.plans
      .filter(({ key }) => !after.plans.some((plan) => plan.key === key))
      .map(({ key }) => `Removed plan ${key}`),
    ...(ignored(before) === ignored(after) ? [] : ['Changed the ignore list']),
  ];
  return parts.join('. ').slice(0, 1000);
}

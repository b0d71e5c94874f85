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

/** What `held` becomes when someone who saw `opened` asks for `edited`. What others changed meanwhile stays. */
function merged(held: string[], opened: string[], edited: string[]): string[] {
  const kept = held.filter((item) => edited.includes(item) || !opened.includes(item));
  return [...new Set([...kept, ...edited.filter((item) => !opened.includes(item))])];
}

const NO_PLAN: Plan = { key: '', name: '', features: [], price_ids: [], product_ids: [] };

/**
 * Applies the differences between the plan as a person opened it and as they edited it. With no `opened`, adds a plan.
 * A price or product that it gains leaves wherever it was in the same save, so its payers are never without a plan.
 */
export function savePlan(opened: Plan | null, edited: Plan): Edit {
  const base = opened ?? NO_PLAN;
  const gained = [...edited.price_ids, ...edited.product_ids].filter(
    (id) => ![...base.price_ids, ...base.product_ids].includes(id),
  );
  return (given) => {
    const catalogue = without(given, gained);
    const held = opened ? catalogue.plans.find(({ key }) => key === opened.key) : NO_PLAN;
    if (!held) throw new Problem('conflict', 'Someone removed that plan, or changed its key. Reload the page.');
    if (edited.key !== base.key && catalogue.plans.some(({ key }) => key === edited.key))
      throw new Problem('conflict', `There is already a plan with the key “${edited.key}”.`, 'key');
    const plan = {
      key: edited.key,
      name: edited.name === base.name ? held.name : edited.name,
      features: merged(held.features, base.features, edited.features),
      price_ids: merged(held.price_ids, base.price_ids, edited.price_ids),
      product_ids: merged(held.product_ids, base.product_ids, edited.product_ids),
    };
    return {
      ...catalogue,
      plans: opened
        ? catalogue.plans.map((each) => (each.key === opened.key ? plan : each))
        : [...catalogue.plans, plan],
    };
  };
}

export function removePlan(key: string): Edit {
  return (catalogue) => ({ ...catalogue, plans: catalogue.plans.filter((plan) => plan.key !== key) });
}

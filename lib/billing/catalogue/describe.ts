import { plural } from '../../platform/format';
import type { Catalogue, Plan } from './catalogue';

function listChanges(what: string, before: string[], after: string[]): string[] {
  const [had, has] = [new Set(before), new Set(after)];
  const added = after.filter((item) => !had.has(item));
  const removed = before.filter((item) => !has.has(item));
  return [
    ...(added.length > 0 ? [`added ${what} ${added.join(', ')}`] : []),
    ...(removed.length > 0 ? [`removed ${what} ${removed.join(', ')}`] : []),
  ];
}

function oneTimeIn(plan: Plan | undefined): string[] {
  return (plan?.one_time ?? []).map(({ price_id, days }) => `${price_id} for ${days ? plural(days, 'day') : 'ever'}`);
}

function limitsIn(plan: Plan | undefined): string[] {
  return [
    ...Object.entries(plan?.limits ?? {}).map(([name, limit]) => `${name} = ${limit ?? 'unlimited'}`),
    ...Object.entries(plan?.limits_per_unit ?? {}).map(([name, limit]) => `${name} = ${limit} a unit`),
  ];
}

function planChanges(before: Plan | undefined, after: Plan): string[] {
  return [
    ...(before && before.name !== after.name ? [`renamed from “${before.name}” to “${after.name}”`] : []),
    ...listChanges('feature', before?.features ?? [], after.features),
    ...listChanges('price', before?.price_ids ?? [], after.price_ids),
    ...listChanges('product', before?.product_ids ?? [], after.product_ids),
    ...listChanges('one-time price', oneTimeIn(before), oneTimeIn(after)),
    ...listChanges('limit', limitsIn(before), limitsIn(after)),
  ];
}

function sentence(opening: string, changes: string[]): string {
  return changes.length > 0 ? `${opening}: ${changes.join('; ')}` : opening;
}

/** Everything that differs between two catalogues, for the audit log. */
export function describeChange(before: Catalogue, after: Catalogue): string {
  const old = new Map(before.plans.map((plan) => [plan.key, plan]));
  const ignored = [
    ...listChanges('price', before.ignored_price_ids, after.ignored_price_ids),
    ...listChanges('product', before.ignored_product_ids, after.ignored_product_ids),
  ];
  return [
    ...after.plans.flatMap((plan) => {
      const changes = planChanges(old.get(plan.key), plan);
      if (!old.has(plan.key)) return [sentence(`Added plan ${plan.key}`, changes)];
      return changes.length > 0 ? [sentence(`Changed plan ${plan.key}`, changes)] : [];
    }),
    ...before.plans
      .filter(({ key }) => !after.plans.some((plan) => plan.key === key))
      .map(({ key }) => `Removed plan ${key}`),
    ...(ignored.length > 0 ? [sentence('Changed the ignore list', ignored)] : []),
    ...(before.default_plan === after.default_plan
      ? []
      : [after.default_plan ? `Made ${after.default_plan} the default plan` : 'No plan is the default now']),
  ].join('. ');
}

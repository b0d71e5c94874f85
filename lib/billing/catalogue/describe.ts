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

function planChanges(before: Plan | undefined, after: Plan): string[] {
  return [
    ...(before && before.name !== after.name ? [`renamed from “${before.name}” to “${after.name}”`] : []),
    ...listChanges('feature', before?.features ?? [], after.features),
    ...listChanges('price', before?.price_ids ?? [], after.price_ids),
    ...listChanges('product', before?.product_ids ?? [], after.product_ids),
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
  ].join('. ');
}

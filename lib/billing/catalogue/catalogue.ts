import { z } from 'zod';
import { paddleId } from '../../paddle/fields';
import { textSchema } from '../../platform/text';

export interface Plan {
  key: string;
  name: string;
  features: string[];
  price_ids: string[];
  product_ids: string[];
}

export interface Catalogue {
  plans: Plan[];
  ignored_price_ids: string[];
  ignored_product_ids: string[];
}

function setOf(item: z.ZodType<string>): z.ZodType<string[]> {
  return z
    .array(item)
    .max(10_000)
    .overwrite((list) => [...new Set(list)])
    .default([]);
}

// A price id in the wrong list would silently grant nothing.
const priceIds = setOf(paddleId.refine((id) => !id.startsWith('pro_'), 'is a product id, not a price id'));
const productIds = setOf(paddleId.refine((id) => !id.startsWith('pri_'), 'is a price id, not a product id'));

export const planKeySchema = textSchema(100);

const planSchema = z.strictObject({
  key: planKeySchema,
  name: textSchema(200).nullish(),
  features: setOf(textSchema(100)),
  price_ids: priceIds,
  product_ids: productIds,
});

/** One plan, with its name filled in. */
export const wholePlanSchema: z.ZodType<Plan> = planSchema.transform((plan) => ({
  ...plan,
  name: plan.name ?? plan.key,
}));

export const catalogueInputSchema = z.strictObject({
  plans: z.array(planSchema).max(1000),
  ignored_price_ids: priceIds,
  ignored_product_ids: productIds,
});

function clashIn({ plans, ignored_price_ids, ignored_product_ids }: Catalogue): string | null {
  const keys = new Set<string>();
  const owners = new Map([...ignored_price_ids, ...ignored_product_ids].map((id) => [id, 'the ignore list']));
  for (const { key, price_ids, product_ids } of plans) {
    if (keys.has(key)) return `Two plans have the key "${key}".`;
    keys.add(key);
    for (const id of [...price_ids, ...product_ids]) {
      if (owners.has(id)) return `${id} is in both ${owners.get(id)} and plan "${key}".`;
      owners.set(id, `plan "${key}"`);
    }
  }
  return null;
}

export const catalogueSchema: z.ZodType<Catalogue> = catalogueInputSchema.transform((given, context) => {
  const catalogue = { ...given, plans: given.plans.map((plan) => ({ ...plan, name: plan.name ?? plan.key })) };
  const clash = clashIn(catalogue);
  if (clash) context.addIssue(clash);
  return catalogue;
});

import { z } from 'zod';
import { lenient, optionalAmount, optionalCurrency, optionalId, optionalText, paddleId } from './fields';

export interface PriceDetails {
  id: string;
  product_id: string | null;
  name: string | null;
  product_name: string | null;
  amount: string | null;
  currency: string | null;
  /** Null when the payload does not say. */
  one_time: boolean | null;
}

export const product = lenient(z.object({ id: optionalId, name: optionalText }));

export const price = z.object({
  id: paddleId,
  product_id: optionalId,
  name: optionalText,
  description: optionalText,
  unit_price: lenient(z.object({ amount: optionalAmount, currency_code: optionalCurrency })),
  billing_cycle: z.unknown().optional(),
  product,
});

export function detailsOf(given: z.infer<typeof price>, itsProduct = given.product): PriceDetails {
  return {
    id: given.id,
    product_id: given.product_id ?? itsProduct?.id ?? null,
    name: given.name ?? given.description,
    product_name: itsProduct?.name ?? null,
    amount: given.unit_price?.amount ?? null,
    currency: given.unit_price?.currency_code ?? null,
    one_time: given.billing_cycle === undefined ? null : given.billing_cycle === null,
  };
}

export const priceSchema: z.ZodType<PriceDetails> = price.transform((given) => detailsOf(given));
export const productSchema = z.object({ id: paddleId, name: optionalText });

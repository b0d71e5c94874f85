import { type PlanOnSale, plansOnSale } from '../../core/plans';
import { billingCycle } from '../../paddle/prices';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { statusOf } from '../catalogue/prices';
import { currentRules } from '../rules';

/**
 * What a site's pricing page shows. What only test traffic has said of a price is made up, so it is left out,
 * and so is a price that Paddle is known to lack, whose checkout would not open.
 */
export async function readPlansOnSale(environment: Environment, lacking: { id: string }[]): Promise<PlanOnSale[]> {
  const { mapping } = await currentRules(environment);
  const rows = await db().price.findMany({
    where: {
      environment,
      simulated: false,
      OR: [
        { id: { in: [...mapping.prices.keys(), ...mapping.oneTime.keys()] } },
        // A product may have a custom price for every sale.
        { product_id: { in: [...mapping.products.keys()] }, OR: [{ custom: false }, { custom: null }] },
      ],
    },
    orderBy: { id: 'asc' },
  });
  const known = rows.map((row) => ({
    ...row,
    name: row.public_name ?? row.product_name,
    interval: billingCycle.parse(row.billing_cycle),
    trial: billingCycle.parse(row.trial_period),
    offered: statusOf(row) !== 'archived' && !row.custom && !row.custom_product,
  }));
  const lacked = new Set(lacking.map(({ id }) => id));
  return plansOnSale(mapping, known).map((plan) => ({
    ...plan,
    prices: plan.prices.filter(({ id }) => !lacked.has(id)),
  }));
}

import { plansResponse } from '@/lib/api/responses';
import { readPlansOnSale } from '@/lib/billing/billing-page/plans';
import { findUnknownIds } from '@/lib/operations/health/checks/unknown-ids';
import { json } from '@/lib/platform/http';
import { route } from '@/lib/api/route';

export const GET = route(
  {
    name: 'listPlans',
    summary: 'What a pricing page shows: every plan, with its prices that are on sale.',
    scope: 'site',
    response: plansResponse,
  },
  async ({ environment }) => json({ plans: await readPlansOnSale(environment, await findUnknownIds(environment)) }),
);

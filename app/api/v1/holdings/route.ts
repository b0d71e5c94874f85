import { keyed, readQuery } from '@/lib/runtime/api/guard';
import { holdingsQuerySchema } from '@/lib/runtime/api/requests';
import { listHoldings } from '@/lib/billing/entitlement/holdings';
import { json } from '@/lib/platform/http';

export const GET = keyed('site', async ({ environment, request }) =>
  json(await listHoldings(environment, readQuery(request, holdingsQuerySchema))),
);

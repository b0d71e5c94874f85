import { keyed, readQuery } from '@/lib/runtime/api/guard';
import { billingQuerySchema } from '@/lib/runtime/api/requests';
import { billingOf } from '@/lib/billing/billing-page/billing';
import { json } from '@/lib/platform/http';

export const GET = keyed('site', async ({ environment, request }) =>
  json(await billingOf(environment, readQuery(request, billingQuerySchema))),
);

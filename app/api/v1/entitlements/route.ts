import { keyed, readQuery } from '@/lib/runtime/api/guard';
import { askOne } from '@/lib/billing/entitlement/ask';
import { questionSchema } from '@/lib/billing/entitlement/question';
import { json } from '@/lib/platform/http';

export const GET = keyed('site', async ({ environment, request }) =>
  json(await askOne(environment, readQuery(request, questionSchema))),
);

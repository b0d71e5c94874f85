import { keyed, readQuery } from '@/lib/api/guard';
import { askOne } from '@/lib/entitlement/ask';
import { questionSchema } from '@/lib/entitlement/question';
import { json } from '@/lib/platform/http';

export const GET = keyed('site', async ({ environment, request }) =>
  json(await askOne(environment, readQuery(request, questionSchema))),
);

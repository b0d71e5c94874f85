import { keyed } from '@/lib/runtime/api/guard';
import { decideAll } from '@/lib/billing/entitlement/ask';
import { batchSchema } from '@/lib/billing/entitlement/question';
import { batchResponse } from '@/lib/billing/entitlement/respond';
import { readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';

export const POST = keyed('site', async ({ environment, request }) => {
  const { queries, ...options } = parse(batchSchema, await readJson(request));
  return batchResponse(request, await decideAll(environment, queries), options);
});

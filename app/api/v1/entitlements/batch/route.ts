import { keyed } from '@/lib/runtime/api/guard';
import { ask } from '@/lib/billing/entitlement/ask';
import { batchSchema } from '@/lib/billing/entitlement/question';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';

export const POST = keyed('site', async ({ environment, request }) => {
  const { queries } = parse(batchSchema, await readJson(request));
  return json({ results: await ask(environment, queries) });
});

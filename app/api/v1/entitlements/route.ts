import { keyed, readQuery } from '@/lib/runtime/api/guard';
import { decideOne } from '@/lib/billing/entitlement/ask';
import { singleSchema } from '@/lib/billing/entitlement/question';
import { answerResponse } from '@/lib/billing/entitlement/respond';

export const GET = keyed('site', async ({ environment, request }) => {
  const { brief, ...question } = readQuery(request, singleSchema);
  return answerResponse(request, await decideOne(environment, question), { brief: brief === 'true' });
});

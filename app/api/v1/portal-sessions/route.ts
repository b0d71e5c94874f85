import { keyed } from '@/lib/runtime/api/guard';
import { portalRequestSchema } from '@/lib/runtime/api/requests';
import { openPortal } from '@/lib/billing/billing-page/portal';
import { PORTAL_WITHIN_MS } from '@/lib/paddle/portal';
import { ANSWER_WITHIN_MS, json, readJson } from '@/lib/platform/http';
import { parse, Problem } from '@/lib/platform/problem';

export const POST = keyed(
  'site',
  async ({ environment, request, keyScope }) => {
    const asked = parse(portalRequestSchema, await readJson(request));
    if ('customer_id' in asked && keyScope !== 'manage')
      throw new Problem('forbidden', 'Only a manage key may give customer_id. Give account and a verified email.');
    return json(await openPortal(environment, asked));
  },
  ANSWER_WITHIN_MS + PORTAL_WITHIN_MS,
);

import { issueCheckoutToken } from '@/lib/billing/links/links';
import { keyed } from '@/lib/runtime/api/guard';
import { linkSchema } from '@/lib/billing/links/tokens';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';

export const POST = keyed('site', async ({ environment, request }) => {
  const link = parse(linkSchema, await readJson(request));
  return json({ custom_data: { oarlock: await issueCheckoutToken(environment, link) } });
});

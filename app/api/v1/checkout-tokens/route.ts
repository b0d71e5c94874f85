import { issueCheckoutToken } from '@/lib/access/links';
import { keyed } from '@/lib/api/guard';
import { linkSchema } from '@/lib/mirror/tokens';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';

export const POST = keyed('site', async ({ environment, request }) => {
  const link = parse(linkSchema, await readJson(request));
  return json({ custom_data: { oarlock: await issueCheckoutToken(environment, link) } });
});

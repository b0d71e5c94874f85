import { changeRules } from '@/lib/billing/rules/change-rules';
import { keyed } from '@/lib/runtime/api/guard';
import { catalogueSchema } from '@/lib/billing/catalogue/catalogue';
import { currentRules } from '@/lib/billing/rules/rules';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';
import { MINUTE } from '@/lib/platform/time';

export const GET = keyed('manage', async ({ environment }) => json((await currentRules(environment)).catalogue));

export const PUT = keyed(
  'manage',
  async (call) => {
    const catalogue = parse(catalogueSchema, await readJson(call.request));
    return json((await changeRules(call, { catalogue: () => catalogue, bySite: true })).catalogue);
  },
  10 * MINUTE,
);

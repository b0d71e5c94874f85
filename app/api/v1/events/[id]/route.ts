import { keyed } from '@/lib/runtime/api/guard';
import { wireEventDetail } from '@/lib/runtime/api/responses';
import { readEventDetail } from '@/lib/billing/journal/read';
import { json } from '@/lib/platform/http';
import { Problem } from '@/lib/platform/problem';

export const GET = keyed('manage', async ({ environment, id }) => {
  const event = await readEventDetail(environment, await id());
  if (!event) throw new Problem('not_found', 'There is no such event in this environment.');
  return json(wireEventDetail(event));
});

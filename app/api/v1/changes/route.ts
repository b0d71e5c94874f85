import { keyed, readQuery, whileKeyWorks } from '@/lib/runtime/api/guard';
import { changesQuerySchema, LONGEST_WAIT_SECONDS } from '@/lib/runtime/api/requests';
import { followChanges } from '@/lib/billing/feed/follow';
import { json } from '@/lib/platform/http';
import { SECOND } from '@/lib/platform/time';

export const GET = keyed(
  'site',
  async ({ environment, request }) => {
    const { after, limit = 500, wait = 0, kinds } = readQuery(request, changesQuerySchema);
    const query = { after, limit, allKinds: kinds === 'all', waitMs: wait * SECOND };
    return json(await whileKeyWorks(request, (signal) => followChanges(environment, query, signal)));
  },
  2 * LONGEST_WAIT_SECONDS * SECOND,
);

import { keyed, readQuery } from '@/lib/runtime/api/guard';
import { eventsQuerySchema } from '@/lib/runtime/api/requests';
import { wireEvent } from '@/lib/runtime/api/responses';
import { listEvents } from '@/lib/billing/journal/read';
import { json } from '@/lib/platform/http';

export const GET = keyed('manage', async ({ environment, request }) => {
  const { state, after, limit = 50 } = readQuery(request, eventsQuerySchema);
  const { rows, next } = await listEvents(environment, { state }, after, limit);
  return json({ events: rows.map(wireEvent), cursor: rows.at(-1)?.event_id ?? after ?? null, has_more: next !== null });
});

import { keyed } from '@/lib/runtime/api/guard';
import { replayEvent } from '@/lib/billing/ingest/replay';
import { json } from '@/lib/platform/http';

export const POST = keyed('manage', async (call) => json(await replayEvent(call, await call.id())));

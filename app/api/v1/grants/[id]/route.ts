import { revokeGrant } from '@/lib/billing/grants/grants';
import { json } from '@/lib/platform/http';
import { keyed } from '@/lib/runtime/api/guard';

export const DELETE = keyed('manage', async (call) => json({ grant: await revokeGrant(call, await call.id()) }));

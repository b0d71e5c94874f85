import { keyed } from '@/lib/runtime/api/guard';
import { json } from '@/lib/platform/http';
import { readStatus } from '@/lib/operations/health/status';

export const GET = keyed('manage', async ({ environment }) => json(await readStatus(environment)));

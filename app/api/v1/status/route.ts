import { keyed } from '@/lib/api/guard';
import { json } from '@/lib/platform/http';
import { readStatus } from '@/lib/status/status';

export const GET = keyed('manage', async ({ environment }) => json(await readStatus(environment)));

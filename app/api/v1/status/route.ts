import { keyed } from '@/lib/runtime/api/guard';
import { json } from '@/lib/platform/http';
import { readHealth } from '@/lib/operations/health/problems';
import { statusOf } from '@/lib/operations/health/status';

export const GET = keyed('manage', async ({ environment }) => json(statusOf(await readHealth(environment))));

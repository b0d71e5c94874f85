import { keyed } from '@/lib/runtime/api/guard';
import { readMetrics } from '@/lib/operations/health/metrics';

export const GET = keyed('manage', async ({ environment }) => {
  const { contentType, text } = await readMetrics(environment);
  return new Response(text, { headers: { 'content-type': contentType, 'cache-control': 'no-store' } });
});

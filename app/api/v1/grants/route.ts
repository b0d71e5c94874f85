import { createGrant } from '@/lib/billing/grants/grants';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';
import { keyed } from '@/lib/runtime/api/guard';
import { grantRequestSchema, idempotencyKeySchema } from '@/lib/runtime/api/requests';

export const POST = keyed('manage', async (call) => {
  const { ends_at, ...terms } = parse(grantRequestSchema, await readJson(call.request));
  const headers = parse(idempotencyKeySchema, {
    'Idempotency-Key': call.request.headers.get('idempotency-key') ?? undefined,
  });
  const grant = await createGrant(
    call,
    { ...terms, ends_at: ends_at === null ? null : new Date(ends_at) },
    headers['Idempotency-Key'],
  );
  return json({ grant });
});

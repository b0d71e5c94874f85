import { keyed } from '@/lib/runtime/api/guard';
import { json } from '@/lib/platform/http';
import { MINUTE } from '@/lib/platform/time';
import { eraseCustomer } from '@/lib/operations/privacy/erase';

export const DELETE = keyed(
  'manage',
  async (call) => {
    await eraseCustomer(call, await call.id());
    return json({ erased: true });
  },
  10 * MINUTE,
);

import { keyed } from '@/lib/api/guard';
import { json } from '@/lib/platform/http';
import { MINUTE } from '@/lib/platform/time';
import { eraseCustomer } from '@/lib/privacy/erase';

export const DELETE = keyed(
  'manage',
  async (call) => {
    await eraseCustomer(call, await call.id());
    return json({ erased: true });
  },
  MINUTE,
);

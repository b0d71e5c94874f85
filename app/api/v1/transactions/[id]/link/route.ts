import { setPaymentLink } from '@/lib/billing/links/links';
import { linkSchema } from '@/lib/billing/links/tokens';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';
import { keyed } from '@/lib/runtime/api/guard';

export const PUT = keyed('manage', async (call) =>
  json({ purchases: await setPaymentLink(call, await call.id(), parse(linkSchema, await readJson(call.request))) }),
);

export const DELETE = keyed('manage', async (call) =>
  json({ purchases: await setPaymentLink(call, await call.id(), null) }),
);

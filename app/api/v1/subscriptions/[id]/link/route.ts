import { setLink } from '@/lib/billing/links/links';
import { keyed } from '@/lib/runtime/api/guard';
import { linkSchema } from '@/lib/billing/links/tokens';
import { json, readJson } from '@/lib/platform/http';
import { parse } from '@/lib/platform/problem';

export const PUT = keyed('manage', async (call) =>
  json(await setLink(call, await call.id(), parse(linkSchema, await readJson(call.request)))),
);

export const DELETE = keyed('manage', async (call) => json(await setLink(call, await call.id(), null)));

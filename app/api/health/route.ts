import { readHeads } from '@/lib/billing/feed/read';
import { json, respond } from '@/lib/platform/http';

export function GET(): Promise<Response> {
  return respond(readHeads().then(() => json({ ok: true })));
}

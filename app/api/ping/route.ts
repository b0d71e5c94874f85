import { json } from '@/lib/platform/http';

export function GET(): Response {
  return json({ ok: true });
}

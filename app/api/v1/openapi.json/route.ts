import { openApiDocument } from '@/lib/runtime/api/openapi';
import { json } from '@/lib/platform/http';

export function GET(): Response {
  return json(openApiDocument());
}

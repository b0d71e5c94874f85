import { guardAction, viewerOf } from '@/lib/admin/auth/guard';
import { readPulse } from '@/lib/operations/desk/attention';
import { json, respond } from '@/lib/platform/http';

export async function GET(
  _request: Request,
  { params }: { params: Promise<{ environment: string }> },
): Promise<Response> {
  return respond(
    guardAction((await params).environment, 'support')
      .then(async (visit) => ({ ...(await readPulse(visit.environment)), viewer: viewerOf(visit) }))
      .then(json),
  );
}

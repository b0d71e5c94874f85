import { guardAction } from '@/lib/admin/auth/guard';
import { readPulse } from '@/lib/operations/desk/attention';
import { json, respond } from '@/lib/platform/http';

export async function GET(
  _request: Request,
  { params }: { params: Promise<{ environment: string }> },
): Promise<Response> {
  return respond(
    guardAction((await params).environment, 'support')
      .then(({ environment }) => readPulse(environment))
      .then(json),
  );
}

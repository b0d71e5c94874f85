import { receive } from '@/lib/billing/ingest/receive';
import { isEnvironment } from '@/lib/platform/environment';
import { errorResponse, json } from '@/lib/platform/http';
import { Problem } from '@/lib/platform/problem';

export async function POST(
  request: Request,
  { params }: { params: Promise<{ environment: string }> },
): Promise<Response> {
  const { environment } = await params;
  if (!isEnvironment(environment))
    return errorResponse(new Problem('not_found', 'The URL must end in /sandbox or /production.'));
  return receive(environment, request).then((outcome) => {
    if (outcome !== 'failed') return json({ outcome });
    const message = 'Applying the event failed and was rolled back. It is in the journal.';
    return json({ outcome, error: { code: 'internal', message } }, 500);
  }, errorResponse);
}

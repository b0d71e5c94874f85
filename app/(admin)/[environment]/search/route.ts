import { guardAction } from '@/lib/admin/auth/guard';
import { search } from '@/lib/operations/desk/search';
import { json, respond } from '@/lib/platform/http';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ environment: string }> },
): Promise<Response> {
  const text = new URL(request.url).searchParams.get('q') ?? '';
  return respond(
    guardAction((await params).environment, 'support')
      .then(({ environment }) => search(environment, text))
      .then(json),
  );
}

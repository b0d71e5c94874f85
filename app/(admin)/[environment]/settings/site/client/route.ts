import { guardAction } from '@/lib/admin/auth/guard';
import { respond } from '@/lib/platform/http';
import { CLIENT_TARBALL, readClientTarball } from '@/lib/runtime/server/client-tarball';

async function download(environment: string): Promise<Response> {
  await guardAction(environment, 'admin');
  return new Response(await readClientTarball(), {
    headers: {
      'content-type': 'application/gzip',
      'content-disposition': `attachment; filename="${CLIENT_TARBALL}"`,
      'cache-control': 'no-store',
    },
  });
}

export async function GET(_: Request, { params }: { params: Promise<{ environment: string }> }): Promise<Response> {
  return respond(download((await params).environment));
}

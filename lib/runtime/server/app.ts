import { readFileSync } from 'node:fs';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { config, setVariables } from '../../platform/config';
import { logFault } from '../../platform/log';
import { messageOf } from '../../platform/problem';

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

interface Entrypoint {
  handler: (request: IncomingMessage, response: ServerResponse, context: { requestMeta: object }) => Promise<void>;
}

/** For these, Next's router would cost more than the route does. Any other spelling still gets there through it. */
const BUSY_ROUTES: [url: RegExp, folder: string][] = [
  [/^\/paddle\/webhook\/(sandbox|production)$/, 'paddle/webhook/[environment]'],
  [/^\/api\/v1\/entitlements\?/, 'api/v1/entitlements'],
  [/^\/api\/ping$/, 'api/ping'],
];

/** Calls the built routes as Next's deployment adapters do. */
async function withShortcuts(dir: string, router: Handler): Promise<Handler> {
  const load = createRequire(join(dir, 'package.json')) as (path: string) => Entrypoint | Promise<Entrypoint>;
  const relativeProjectDir = relative(process.cwd(), dir);
  const shortcuts = await Promise.all(
    BUSY_ROUTES.map(async ([url, folder]) => ({ url, route: await load(`./.next/server/app/${folder}/route.js`) })),
  );
  return (request, response) => {
    const shortcut = shortcuts.find(({ url }) => url.test(request.url ?? ''));
    return shortcut
      ? shortcut.route.handler(request, response, { requestMeta: { relativeProjectDir } })
      : router(request, response);
  };
}

export async function loadApp(dir: string, dev: boolean, httpServer: Server): Promise<Handler> {
  const { OARLOCK_URL, PORT } = config();
  setVariables({
    NEXTAUTH_URL: OARLOCK_URL,
    NEXT_TELEMETRY_DISABLED: '1',
    NODE_ENV: dev ? 'development' : 'production',
  });
  if (!dev) {
    // As Next's standalone server does: reading next.config.ts would load the compiler into every instance.
    const built = JSON.parse(readFileSync(join(dir, '.next', 'required-server-files.json'), 'utf8')) as {
      config: unknown;
    };
    setVariables({ __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(built.config) });
    // Next prints a line for each malformed request, and anyone can send those.
    console.error = console.warn = (...parts: unknown[]) =>
      logFault('framework', messageOf(parts.find((part) => part instanceof Error) ?? parts[0]));
  }
  const { default: next } = await import('next');
  const app = next({ dir, dev, httpServer, hostname: 'localhost', port: PORT });
  await app.prepare();
  return dev ? app.getRequestHandler() : withShortcuts(dir, app.getRequestHandler());
}

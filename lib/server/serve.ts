import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { runBackgroundWork } from '../jobs/worker';
import { saveRejections } from '../journal/rejections';
import { config, setVariables } from '../platform/config';
import { withDeadline } from '../platform/faults';
import { WAITED_HEADER } from '../platform/http';
import { logFault } from '../platform/log';
import { messageOf, Problem } from '../platform/problem';
import { shutdown } from '../platform/signals';
import { SECOND } from '../platform/time';
import { admission } from './admission';
import { secureHeaders } from './headers';

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Longer than any delivery takes, and shorter than the ten seconds that Docker allows. */
const FINISH_WITHIN_MS = 6 * SECOND;

async function loadApp(dir: string, dev: boolean, httpServer: Server): Promise<Handler> {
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
  return app.getRequestHandler();
}

async function listen(server: Server): Promise<void> {
  const { HOST, PORT } = config();
  await once(server.listen({ host: HOST, port: PORT, backlog: 2048 }), 'listening').catch(
    (error: NodeJS.ErrnoException) => {
      throw new Problem(
        'conflict',
        error.code === 'EADDRINUSE'
          ? `Port ${PORT} is in use. Stop what is using it, or set PORT.`
          : `Cannot listen on ${HOST}:${PORT} (${error.code}). Check HOST and PORT.`,
      );
    },
  );
}

async function drain(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  const sweeper = setInterval(() => server.closeIdleConnections(), 50);
  await closed.finally(() => clearInterval(sweeper));
}

/** Serves until shutdown, then lets the requests and the work under way finish. */
export async function serve(
  packageDir: string,
  { dev }: { dev: boolean },
  onReady: () => Promise<void>,
): Promise<void> {
  // Idle connections outlive a proxy's usual minute, so that it is the proxy that closes them.
  const server = createServer({
    keepAliveTimeout: 65 * SECOND,
    headersTimeout: 15 * SECOND,
    requestTimeout: 30 * SECOND,
    connectionsCheckingInterval: 5 * SECOND,
  });
  server.maxConnections = 4096;
  const { signal } = shutdown();
  const admit = admission();
  const handle = await loadApp(packageDir, dev, server);
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    secureHeaders(request, response, dev);
    if (signal.aborted) response.setHeader('connection', 'close');
    const answer = (): void =>
      void handle(request, response).catch((error: unknown) => {
        logFault('request failed', error);
        response.destroy();
      });
    delete request.headers[WAITED_HEADER];
    if (request.url?.startsWith('/paddle/')) admit(response, answer);
    else answer();
  });
  await listen(server);
  const background = runBackgroundWork();
  try {
    await onReady();
    if (!signal.aborted) await once(signal, 'abort');
  } finally {
    shutdown().abort();
    await withDeadline(FINISH_WITHIN_MS, Promise.all([drain(server).then(saveRejections), background])).catch(
      () => undefined,
    );
  }
}

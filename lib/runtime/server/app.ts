import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { config, setVariables } from '../../platform/config';
import { logFault } from '../../platform/log';
import { installation } from './client-tarball';

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/**
 * Next has no setting for its logger. It prints a whole error for each malformed request, which anyone can send,
 * and for each page that throws, where the error may hold a query's arguments.
 */
function sendConsoleToLog(): void {
  console.error = console.warn = (...parts: unknown[]) =>
    logFault('framework', parts.find((part) => part instanceof Error) ?? parts[0]);
}

export async function loadApp(dir: string, dev: boolean, httpServer: Server): Promise<Handler> {
  const { OARLOCK_URL, PORT } = config();
  setVariables({
    NEXTAUTH_URL: OARLOCK_URL,
    NEXT_TELEMETRY_DISABLED: '1',
    NODE_ENV: dev ? 'development' : 'production',
  });
  // Next adds the package folder's .env files to the environment. Reading the settings first keeps those out of them.
  config();
  installation().packageDir = dir;
  if (!dev) sendConsoleToLog();
  const { default: next } = await import('next');
  const app = next({ dir, dev, httpServer, hostname: 'localhost', port: PORT });
  await app.prepare();
  return app.getRequestHandler();
}

import { once } from 'node:events';
import { createServer } from 'node:net';

const given = new Set();

/** Below the range that the system hands to outgoing connections, so a port stays free while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = 12_000 + Math.floor(Math.random() * 20_000);
    const probe = createServer();
    if (given.has(port) || !(await once(probe.listen(port, '127.0.0.1'), 'listening').catch(() => null))) continue;
    await once(probe.close(), 'close');
    given.add(port);
    return port;
  }
}

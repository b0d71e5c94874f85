// What a web framework would do for the site.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Running {
  url: string;
  stop: () => void;
}

export async function serve(port: number, handle: (request: Request) => Promise<Response>): Promise<Running> {
  let url = '';
  const server = createServer((incoming, outgoing) => {
    void (async () => {
      const { method, headers } = incoming;
      const body = method === 'POST' ? new Uint8Array(await buffer(incoming)) : null;
      const response = await handle(new Request(url + incoming.url, { method, headers: headers as HeadersInit, body }));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
    })().catch(() => outgoing.destroy());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}

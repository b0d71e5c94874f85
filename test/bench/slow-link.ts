import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pg from 'pg';
import { median } from './figures';

/** Stands in front of PostgreSQL, and holds back whatever is sent to it for `delayMs`, as distance would. */
export async function startSlowLink(postgresUrl) {
  const { hostname, port } = new URL(postgresUrl);
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(port), host: hostname, noDelay: true });
    near.on('data', (data) => (link.delayMs ? setTimeout(() => far.write(data), link.delayMs) : far.write(data)));
    near.on('close', () => far.destroy());
    // A killed server resets its connections.
    for (const socket of [near, far]) socket.on('error', () => near.destroy());
    far.pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const link = {
    url: postgresUrl.replace(`:${port}/`, `:${server.address().port}/`),
    delayMs: 0,
    stop: () => server.close(),
    /** Timers are coarse, so the delay is measured. */
    async roundTripMs() {
      const client = new pg.Client(link.url);
      await client.connect();
      const times = [];
      while (times.length < 100) {
        const started = performance.now();
        await client.query('SELECT');
        times.push(performance.now() - started);
      }
      await client.end();
      return median(times);
    },
  };
  return link;
}

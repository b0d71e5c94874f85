import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Stands between Oarlock and PostgreSQL, and can go dead as a network does: open, but carrying nothing. */
export async function startFaultyProxy(databaseUrl) {
  const target = new URL(databaseUrl);
  const links = new Set();
  let frozen = false;
  const server = createServer({ noDelay: true }, (near) => {
    const link = {
      near,
      far: connect({ port: Number(target.port), host: target.hostname, noDelay: true }),
      dead: frozen,
    };
    links.add(link);
    for (const [from, to] of [
      [link.near, link.far],
      [link.far, link.near],
    ]) {
      from
        .on('data', (data) => link.dead || to.write(data))
        .on('error', () => undefined)
        .on('close', () => link.dead || to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: databaseUrl.replace(target.port, String(server.address().port)),
    freeze() {
      frozen = true;
      for (const link of links) link.dead = true;
    },
    /** New connections work again. The frozen ones never do. */
    thaw: () => (frozen = false),
    stop() {
      server.close();
      for (const { near, far } of links) [near, far].forEach((socket) => socket.destroy());
    },
  };
}

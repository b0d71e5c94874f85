import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const SYNC = Buffer.from('S\0\0\0\x04');
const startOfBind = (statement) => (statement.toString('latin1', 0, 1) === 'P' ? 1 + statement.readInt32BE(1) : 0);

/** How many of a statement's bytes get through. It is sent as Parse (unless prepared), Bind, Describe, Execute and Sync. */
export const CUTS = {
  'in the middle of a message': (statement) => startOfBind(statement) + 8,
  'between two messages': (statement) => statement.length - SYNC.length,
  'before the answer is read': (statement) => statement.length,
};

/** Stands between Oarlock and PostgreSQL, and can go dead as a network does: open, but carrying nothing. */
export async function startFaultyProxy(databaseUrl) {
  const target = new URL(databaseUrl);
  const links = new Set();
  const lockStatements = new Set();
  let frozen = false;
  let wantedCut = null;

  function toDatabase(link, data) {
    if (wantedCut && link.holdsLock && /[PB]/.test(data.toString('latin1', 0, 1)) && data.subarray(-5).equals(SYNC)) {
      link.dead = true;
      link.far.pause().write(data.subarray(0, CUTS[wantedCut.where](data)));
      wantedCut.resolve();
      wantedCut = null;
      return;
    }
    const text = data.toString('latin1');
    const parsed = /^P.{4}(\w*)\0[^\0]+FROM environments[^\0]+FOR UPDATE/s.exec(text);
    if (parsed?.[1]) lockStatements.add(parsed[1]);
    if (parsed || lockStatements.has(/^B.{4}\0(\w+)\0/s.exec(text)?.[1])) link.holdsLock = true;
    else if (/^Q.{4}(COMMIT|ROLLBACK)\0/s.test(text)) link.holdsLock = false;
    link.far.write(data);
  }

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    const link = { near, far, dead: frozen, holdsLock: false };
    links.add(link);
    near.on('data', (data) => link.dead || toDatabase(link, data));
    far.on('data', (data) => link.dead || near.write(data));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from.on('error', () => undefined).on('close', () => link.dead || to.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: databaseUrl.replace(`:${target.port}/`, `:${server.address().port}/`),
    freeze() {
      frozen = true;
      for (const link of links) link.dead = true;
    },
    /** New connections work again. The frozen ones never do. */
    thaw: () => (frozen = false),
    /** Cuts one connection for good, during the next statement sent under an environment's lock. Resolves then. */
    cut: (where) => new Promise((resolve) => (wantedCut = { where, resolve })),
    stop() {
      server.close();
      for (const { near, far } of links) [near, far].forEach((socket) => socket.destroy());
    },
  };
}

import { once } from 'node:events';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

if (!parentPort) throw new Error('This file runs as a worker thread.');
const { folder, socket } = workerData as { folder: string; socket: string };

if (!existsSync(folder)) {
  // Made beside its place and then moved, so that a kill during the first start leaves no half database.
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  renameSync(draft, folder);
}

const db = await PGlite.create(folder, { extensions: { pg_trgm } });
rmSync(socket, { force: true });
// The pool holds one connection; the second place is for its replacement while the first closes.
const server = new PGLiteSocketServer({ db, path: socket, maxConnections: 2 });
await server.start();
parentPort.postMessage('ready');

await once(parentPort, 'message');
await server.stop();
await db.close();
parentPort.postMessage('stopped');

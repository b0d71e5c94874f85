import type { Socket } from 'node:net';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { type Prisma, PrismaClient } from './generated/client';
import { forgetShared, shared } from './shared';
import { APPLICATION_NAME, watchForStalledSessions } from './stalled-sessions';
import { SECOND } from './time';

export { Prisma } from './generated/client';
export type Tx = Prisma.TransactionClient;

export interface DatabaseTarget {
  connection: pg.ClientConfig;
  poolSize: number;
  embedded: boolean;
}

interface Connection {
  pool: pg.Pool;
  prisma: PrismaClient;
  embedded: boolean;
}

const STATEMENT_TIMEOUT_MS = 8 * SECOND;

// The name is set here because one in DATABASE_URL would override the pool's option, and may be another program's too.
const SESSION = `
  SET application_name = '${APPLICATION_NAME}';
  SET TimeZone = 'UTC'; SET synchronous_commit = on; SET jit = off; SET max_parallel_workers_per_gather = 0;
  SET default_transaction_isolation = 'read committed';
  SET lock_timeout = '3s'; SET statement_timeout = ${STATEMENT_TIMEOUT_MS}; SET idle_in_transaction_session_timeout = '5s'`;

/** Longer than the statement time-out, so only a connection that has stopped carrying bytes reaches it. */
const SILENCE_MS = 10 * SECOND;

export function socketOf(client: pg.ClientBase): Socket {
  return (client as pg.Client).connection.stream as Socket;
}

function createPool({ connection, poolSize, embedded }: DatabaseTarget): pg.Pool {
  const silence = embedded ? 0 : SILENCE_MS;
  const options = {
    ...connection,
    max: poolSize,
    keepAlive: true,
    connectionTimeoutMillis: (embedded ? 30 : 3) * SECOND,
    idleTimeoutMillis: embedded ? 0 : 10 * SECOND,
    async onConnect(client: pg.ClientBase): Promise<void> {
      // The query in flight gets the error too; an unheard event would end the process.
      client.on('error', () => undefined);
      // No server-side time-out fires on a frozen socket, which would keep its place in the pool for ever.
      const socket = socketOf(client);
      socket.setTimeout(silence).on('timeout', () => {
        socket.destroy(Object.assign(new Error('The database stopped answering'), { code: 'ETIMEDOUT' }));
      });
      // PGlite has no timers to enforce time-outs with.
      await client.query(embedded ? `SET TimeZone = 'UTC'` : SESSION);
    },
  };
  return new pg.Pool(options)
    .on('acquire', (client) => socketOf(client).setTimeout(silence))
    .on('release', (_error, client) => socketOf(client).setTimeout(0))
    .on('error', () => undefined);
}

export function connect(target: DatabaseTarget): void {
  shared<Connection>('database', () => {
    const pool = createPool(target);
    if (!target.embedded) watchForStalledSessions(pool, STATEMENT_TIMEOUT_MS);
    const transactionOptions = { maxWait: (target.embedded ? 30 : 4) * SECOND, timeout: 15 * SECOND };
    return {
      pool,
      prisma: new PrismaClient({ adapter: new PrismaPg(pool), transactionOptions, errorFormat: 'minimal' }),
      embedded: target.embedded,
    };
  });
}

function current(): Connection {
  return shared<Connection>('database', () => {
    throw new Error('The database is not open. Start Oarlock with `npm start` or `npm run dev`.');
  });
}

export async function disconnect(): Promise<void> {
  const { prisma, pool } = current();
  await prisma.$disconnect();
  await pool.end();
  forgetShared('database');
}

/** Never call this inside a transaction: on a pool of one it would wait for that transaction. */
export function db(): PrismaClient {
  return current().prisma;
}

export function pool(): pg.Pool {
  return current().pool;
}

export function isEmbedded(): boolean {
  return current().embedded;
}

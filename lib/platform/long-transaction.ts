import type pg from 'pg';
import { pool, socketOf } from './database';

/** A transaction free of the time-outs that protect deliveries: for migrations, backups and restores. */
export async function withLongTransaction<T>(work: (client: pg.PoolClient) => Promise<T>, mode = ''): Promise<T> {
  const client = await pool().connect();
  socketOf(client).setTimeout(0);
  try {
    await client.query(`BEGIN ${mode}; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
      SET LOCAL idle_in_transaction_session_timeout = 0`);
    const result = await work(client);
    await client.query('COMMIT');
    return result;
  } catch (error) {
    await client.query('ROLLBACK').catch(() => undefined);
    throw error;
  } finally {
    client.release();
  }
}

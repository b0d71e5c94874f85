import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type pg from 'pg';
import { withLongTransaction } from '../../platform/long-transaction';
import { shutdown } from '../../platform/signals';
import { type Header, type Heading, type Table, TABLES, type Trailer } from './format';

async function* lines(
  client: pg.PoolClient,
  trailer: Trailer,
  onProgress: (table: Table, rows: number) => void,
): AsyncGenerator<string> {
  const applied = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations ORDER BY 1',
  );
  yield `${JSON.stringify({ oarlock_backup: 1, created_at: new Date().toISOString(), migrations: applied.rows.map(({ name }) => name) } satisfies Header)}\n`;
  for (const table of TABLES) {
    const { fields } = await client.query(`SELECT * FROM ${table} LIMIT 0`);
    yield `${JSON.stringify({ table, columns: fields.map(({ name }) => name) } satisfies Heading)}\n`;
    await client.query(`DECLARE backup CURSOR FOR SELECT row_to_json(t)::text AS row FROM ${table} t`);
    for (;;) {
      // A payload may be megabytes long.
      const { rows } = await client.query<{ row: string }>(`FETCH ${table === 'payloads' ? 100 : 1000} FROM backup`);
      if (rows.length === 0) break;
      yield `[${rows.map(({ row }) => row).join(',')}]\n`;
      trailer.batches += 1;
      trailer.rows += rows.length;
      onProgress(table, trailer.rows);
    }
    await client.query('CLOSE backup');
  }
  yield `${JSON.stringify(trailer)}\n`;
}

/** One snapshot, taken while deliveries go on. The file gets its name only once it is whole. Returns the number of rows. */
export async function backup(file: string, onProgress: (table: Table, rows: number) => void): Promise<number> {
  const draft = `${file}.partial`;
  const trailer = { batches: 0, rows: 0 };
  try {
    await withLongTransaction(
      (client) =>
        pipeline(
          lines(client, trailer, onProgress),
          createGzip({ level: 3 }),
          createWriteStream(draft, { mode: 0o600, flush: true }),
          { signal: shutdown().signal },
        ),
      'ISOLATION LEVEL REPEATABLE READ READ ONLY',
    );
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return trailer.rows;
}

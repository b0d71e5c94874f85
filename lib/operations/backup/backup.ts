import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type pg from 'pg';
import { isEmbedded } from '../../platform/database';
import { withLongTransaction } from '../../platform/long-transaction';
import { Problem } from '../../platform/problem';
import { replaceFile } from '../../platform/replace-file';
import { shutdown } from '../../platform/signals';
import { isEmpty } from './empty';
import { type Header, type Heading, readHeader, type Table, TABLES, type Trailer } from './format';

type OnProgress = (table: Table, rows: number) => void;

interface Contents {
  migrations: string[];
  tables: Table[];
}

/** A backup does not migrate, so the database may be an earlier version's and lack the newer tables. */
async function contentsOf(client: pg.PoolClient, knownMigrations: string[]): Promise<Contents> {
  const applied = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY 1',
  );
  const migrations = applied.rows.map(({ name }) => name);
  if (migrations.some((name) => !knownMigrations.includes(name)))
    throw new Problem('conflict', 'This database was upgraded by a newer Oarlock. Back it up with that version.');
  const present = await client.query<{ name: Table }>(
    'SELECT name FROM unnest($1::text[]) name WHERE to_regclass(name) IS NOT NULL',
    [TABLES],
  );
  const tables = TABLES.filter((table) => present.rows.some(({ name }) => name === table));
  if (await isEmpty(client, tables))
    throw new Problem(
      'conflict',
      'This installation is empty, so no backup was written. Check that the command has the server’s DATABASE_URL or OARLOCK_DATA_DIR.',
    );
  return { migrations, tables };
}

async function* lines(
  client: pg.PoolClient,
  { migrations, tables }: Contents,
  trailer: Trailer,
  onProgress: OnProgress,
): AsyncGenerator<string> {
  const header: Header = {
    oarlock_backup: 1,
    created_at: new Date().toISOString(),
    migrations,
    embedded: isEmbedded(),
  };
  yield `${JSON.stringify(header)}\n`;
  for (const table of tables) {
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

/** After a move to PostgreSQL, a command that lacks DATABASE_URL finds the embedded database that was left behind. */
async function requireReplaceable(file: string): Promise<void> {
  if (isEmbedded() && (await readHeader(file).catch(() => undefined))?.embedded === false)
    throw new Problem(
      'conflict',
      `${file} is a backup from PostgreSQL, so one of the embedded database did not replace it. Give this command the server’s DATABASE_URL, or name another file.`,
    );
}

/** One snapshot, taken while deliveries go on. The file gets its name only once it is whole. Returns the number of rows. */
export function backup(file: string, knownMigrations: string[], onProgress: OnProgress): Promise<number> {
  return withLongTransaction(async (client) => {
    const contents = await contentsOf(client, knownMigrations);
    await requireReplaceable(file);
    const trailer = { batches: 0, rows: 0 };
    await replaceFile(file, (draft) =>
      pipeline(lines(client, contents, trailer, onProgress), createGzip({ level: 3 }), draft, {
        signal: shutdown().signal,
      }),
    );
    return trailer.rows;
  }, 'ISOLATION LEVEL REPEATABLE READ READ ONLY');
}

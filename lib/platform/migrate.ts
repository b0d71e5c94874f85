import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from './crypto';
import { db } from './database';
import { withLongTransaction } from './long-transaction';
import { Problem } from './problem';

// Prisma's own table, so that `prisma migrate` agrees about what has been applied.
const HISTORY_TABLE = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

export interface Migration {
  name: string;
  sql: string;
}

export function readMigrations(packageDir: string): Migration[] {
  const folder = join(packageDir, 'prisma', 'migrations');
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => ({ name, sql: readFileSync(join(folder, name, 'migration.sql'), 'utf8') }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/**
 * All pending migrations run in one transaction, so a kill leaves nothing for a person to resolve, as it would with
 * `prisma migrate deploy`. The advisory lock makes instances that start together migrate one at a time.
 */
export async function migrate(migrations: Migration[]): Promise<void> {
  await withLongTransaction(async (client) => {
    const server = await client.query<{ server_version_num: string }>('SHOW server_version_num');
    if (Number(server.rows[0]?.server_version_num) < 150_000)
      throw new Problem('conflict', 'Oarlock needs PostgreSQL 15 or later.');

    await client.query(`SELECT pg_advisory_xact_lock(hashtext('oarlock migrations'))`);
    await client.query(HISTORY_TABLE);
    const { rows } = await client.query<{ name: string }>(
      'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    );
    const unknown = rows.find((row) => !migrations.some(({ name }) => name === row.name));
    if (unknown) {
      throw new Problem(
        'conflict',
        `This database was upgraded by a newer Oarlock (migration ${unknown.name}). Run that version or a later one.`,
      );
    }
    for (const { name, sql } of migrations.filter(({ name }) => !rows.some((row) => row.name === name))) {
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), sha256(sql), name],
      );
    }
  });
}

export async function appliedAt(name: string): Promise<Date> {
  const [{ finished_at }] = await db().$queryRaw<[{ finished_at: Date }]>`
    SELECT finished_at FROM _prisma_migrations WHERE migration_name = ${name} AND finished_at IS NOT NULL`;
  return finished_at;
}

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { sha256 } from '@/lib/platform/crypto';
import { connect, disconnect } from '@/lib/platform/database';
import { migrate, readMigrations } from '@/lib/platform/migrate';
import { NO_POSTGRES } from '../support/installed';
import { createDatabase } from '../support/postgres';

/** A release adds its migrations here. A database that has applied one never runs it again, so an edit would miss it. */
const RELEASED = {
  '0001_initial': '7cc9b9f9ff80d1ef6cbb6f928e86e50d0a12d81d989953122499eccf9eb51cdf',
};

it('keeps the released migrations as they were, and ahead of all others', () => {
  const checksums = readMigrations(process.cwd()).map(({ name, sql }) => [name, sha256(sql)]);
  expect(checksums.slice(0, Object.keys(RELEASED).length)).toEqual(Object.entries(RELEASED));
});

it.skipIf(NO_POSTGRES)('migrates to exactly what the Prisma schema describes', async () => {
  const DATABASE_URL = await createDatabase(process.env.TEST_POSTGRES_URL);
  connect({ connection: { connectionString: DATABASE_URL }, poolSize: 1, embedded: false });
  await migrate(readMigrations(process.cwd())).finally(disconnect);
  const { stdout } = await promisify(execFile)(
    'node_modules/.bin/prisma',
    ['migrate', 'diff', '--from-config-datasource', '--to-schema', 'prisma/schema', '--script'],
    // Without the second variable, Prisma asks its makers' server whether there is a newer version.
    { env: { ...process.env, DATABASE_URL, CHECKPOINT_DISABLE: '1' } },
  );
  expect(stdout.trim()).toBe('-- This is an empty migration.');
});

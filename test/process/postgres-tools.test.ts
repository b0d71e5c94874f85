import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { installed, NO_POSTGRES } from '../support/installed';
import { createDatabase, postgresBinaries, query } from '../support/postgres';
import { newSeller } from '../support/seller';

const [whole, oneSchema, extensionsSchema] = readFileSync('docs/backups.md', 'utf8').match(/^(pg_dump|psql) [^`]+/gm);
const THEIRS = 'CREATE TABLE posts (id int)';
const TRGM_APART = `${THEIRS}; CREATE SCHEMA extensions; CREATE EXTENSION pg_trgm SCHEMA extensions`;

it.skipIf(NO_POSTGRES).each([
  ['a database of its own', '', '', whole],
  ['a schema beside another app', '?schema=oarlock', THEIRS, oneSchema],
  ['a schema whose pg_trgm is in another', '?schema=oarlock', TRGM_APART, extensionsSchema + oneSchema],
])('restores %s with the manual’s commands, and tells the admin', async (_, parameter, before, commands) => {
  const oarlock = await installed();
  const [OLD_URL, NEW_URL] = [oarlock.env.DATABASE_URL, await createDatabase(process.env.TEST_POSTGRES_URL)];
  await query(OLD_URL, before);
  oarlock.env.DATABASE_URL = OLD_URL + parameter;
  await oarlock.connect();
  const server = await oarlock.start();
  const seller = newSeller();
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  const { id } = seller.buy();
  await oarlock.flush(seller.paddle);
  const unswept = `SELECT FROM ${parameter && 'oarlock.'}environments WHERE database_identity IS NULL`;
  await expect.poll(() => query(OLD_URL, unswept)).toEqual([]);
  expect((await oarlock.api('/status')).problems).toEqual([]);

  const PATH = postgresBinaries() + delimiter + process.env.PATH;
  await promisify(execFile)('sh', ['-ec', commands], { cwd: oarlock.folder, env: { PATH, OLD_URL, NEW_URL } });
  await server.stop();
  await oarlock.start({ DATABASE_URL: NEW_URL + parameter });
  expect(await query(NEW_URL, `SELECT FROM pg_tables WHERE tablename = 'posts'`)).toEqual([]);
  expect((await oarlock.api(`/entitlements?subscription_id=${id}`)).entitled).toBe(true);
  expect((await oarlock.deliver(seller.event(id, { status: 'canceled' }))).outcome).toBe('applied');
  await expect.poll(() => oarlock.api('/status')).toMatchObject({ problems: [{ code: 'database_restored' }] });
});

it.skipIf(NO_POSTGRES)('restores a backup into a new schema of the same database', async () => {
  const oarlock = await installed();
  const url = oarlock.env.DATABASE_URL;
  oarlock.env.DATABASE_URL = `${url}?schema=oarlock`;
  await oarlock.connect();
  await oarlock.must('backup file');
  oarlock.env.DATABASE_URL = `${url}?schema=oarlock_restored`;
  expect(await oarlock.must('restore file')).toContain('may have come back');
  expect(await query(url, 'SELECT name FROM oarlock_restored.destinations')).toEqual([{ name: 'Paddle' }]);
});

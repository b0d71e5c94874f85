import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { TABLES } from '@/lib/operations/backup/format';
import { Prisma } from '@/lib/platform/database';
import { installed } from '../support/installed';
import { newSeller } from '../support/seller';

const OARLOCK_SECRET = 'the secret of the backup fixture, made up';
const FIXTURE = resolve('test/fixtures/0.1.0/backup.gz');

/** Each table's rows, less those that a restore changes or a start adds. */
function rowsIn(file) {
  const tables = {};
  let table;
  for (const line of gunzipSync(readFileSync(file))
    .toString()
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text))) {
    if (line.table) tables[(table = line.table)] = [];
    else if (Array.isArray(line))
      tables[table].push(
        ...line.map((row) => ({ ...row, feed_epoch: undefined, feed_head: undefined, rules_revision: undefined })),
      );
  }
  for (const rows of Object.values(tables)) rows.sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
  return tables;
}

it('backs up every table but the sessions', () => {
  expect(TABLES.length + ['sessions', 'sign_in_attempts'].length).toBe(Object.keys(Prisma.ModelName).length);
});

it('moves everything from the embedded database, and tells feed readers to start again', async () => {
  const seller = newSeller();
  const source = await (await installed({ embedded: true, OARLOCK_SECRET })).connect();
  const server = await source.start();
  await source.api('/catalogue', 'PUT', seller.catalogue);
  const { id } = seller.buy({ name: 'Søren \u2028 "Müller"\n' });
  await source.flush(seller.paddle);
  const before = await source.api('/changes');
  await server.stop();
  const file = join(source.folder, 'first.backup');
  await source.must(`backup ${file}`);

  const target = await installed({ OARLOCK_SECRET });
  await target.must(`restore ${file}`);
  await target.must('backup second.backup');
  expect(rowsIn(join(target.folder, 'second.backup'))).toEqual(rowsIn(file));
  expect(await target.run(`restore ${file}`)).toMatchObject({ code: 1, stderr: expect.stringContaining('not empty') });

  await target.start();
  target.key = source.key;
  expect((await target.api(`/changes?after=${before.cursor}`)).error.code).toBe('gone');
  expect((await target.deliver(seller.paddle.events[1])).outcome).toBe('duplicate');
  await target.deliver(seller.event(id, { status: 'canceled' }));
  const { changes } = await target.api('/changes');
  expect(changes).toMatchObject([{ subscription: { id, entitled: false } }]);
  expect(changes[0].version).toBeGreaterThan(before.changes[0].version + 1e9);
});

it('refuses a file that is cut short, is no backup or is newer, before it touches anything', async () => {
  const oarlock = await installed({ embedded: true });
  const whole = readFileSync(FIXTURE);
  const text = gunzipSync(whole).toString();
  for (const [bytes, words] of [
    [whole.subarray(0, whole.length / 2), 'cut short'],
    [whole.subarray(0, -2), 'cut short'],
    [gzipSync(text.replace(/\n[^\n]+\n$/, '\n')), 'cut short'],
    ['', 'cut short'],
    ['id,account\n', 'not an Oarlock backup'],
    [gzipSync(text.replace('0001_initial', '9999_future')), 'newer Oarlock'],
  ]) {
    writeFileSync(join(oarlock.folder, 'bad'), bytes);
    expect(await oarlock.run('restore bad')).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  }
  expect((await oarlock.run('restore absent')).stderr).toContain('cannot be read');
  expect(existsSync(oarlock.env.OARLOCK_DATA_DIR)).toBe(false);
});

it('warns when a backup is restored under another secret', async () => {
  expect((await (await installed()).run(`restore ${FIXTURE}`)).stderr).toContain('OARLOCK_SECRET is not the secret');
});

// Every later release must pass this with the fixture as it is.
it('opens the backup that 0.1.0 made, whole', async () => {
  const { key, answers, token } = JSON.parse(readFileSync('test/fixtures/0.1.0/backup.expected.json', 'utf8'));
  const oarlock = await installed({ OARLOCK_SECRET });
  await oarlock.must(`restore ${FIXTURE}`);
  await oarlock.must('backup again.backup');
  const [kept, again] = [rowsIn(FIXTURE), rowsIn(join(oarlock.folder, 'again.backup'))];
  expect(again).toMatchObject(kept);

  await oarlock.start();
  oarlock.key = key;
  for (const [question, answer] of Object.entries(answers))
    expect(await oarlock.api(`/entitlements?${question}`)).toMatchObject(answer);
  const seller = newSeller(99);
  const { id } = seller.buy({ customData: token });
  await oarlock.flush(seller.paddle);
  expect((await oarlock.api(`/entitlements?subscription_id=${id}`)).subscriptions[0].account).toBe('user-1');
});

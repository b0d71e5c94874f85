import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { TABLES } from '@/lib/operations/backup/format';
import { Prisma } from '@/lib/platform/db/database';
import { OARLOCK_SECRET, released, rowsIn } from '../support/fixtures';
import { installed } from '../support/installed';
import { newSeller } from '../support/seller';

const FIXTURE = released('backup.gz');

it('backs up every table but the sessions', () => {
  expect(TABLES.length + ['sessions', 'sign_in_attempts', 'leases'].length).toBe(Object.keys(Prisma.ModelName).length);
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

  // A site sees this change, which the backup lacks.
  await source.start();
  await source.deliver(seller.event(id, { status: 'paused' }));
  const [lost] = (await source.api('/changes')).changes;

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
  expect(changes[0].version).toBeGreaterThan(lost.version);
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
  const { stdout, stderr } = await (await installed()).run(`restore ${FIXTURE}`);
  expect(stderr).toMatch(/OARLOCK_SECRET is not the secret.*that the copy was made under.*the file `secret`/);
  expect(stdout).toContain('Once the secret is right, run `oarlock reconcile');
});

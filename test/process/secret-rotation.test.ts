import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, it } from 'vitest';
import { OARLOCK_SECRET } from '../support/fixtures';
import { installed, NO_POSTGRES } from '../support/installed';
import { PASSWORD } from '../support/instance';
import { newSeller } from '../support/seller';

const NEW = 'the new secret, which is long enough to pass';

it('replaces the secret in the data folder, and links a purchase by an earlier token', async () => {
  const oarlock = await (await installed({ embedded: true })).connect();
  const file = join(oarlock.env.OARLOCK_DATA_DIR, 'secret');
  const server = await oarlock.start();
  const { custom_data } = await oarlock.api('/checkout-tokens', 'POST', { account: 'ada' });
  await server.stop();
  const old = readFileSync(file, 'utf8');
  const output = await oarlock.must('secret rotate', `${NEW}\n`);
  expect(output).toContain(`saved in ${file}`);
  expect(output).toContain('the embedded database in');
  expect(output).not.toContain(NEW);
  const [, former] = output.match(/The old secret is in (\S+)\. /);
  expect([readFileSync(former, 'utf8'), statSync(former).mode & 0o777]).toEqual([old, 0o600]);
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual([`${NEW}\n`, 0o600]);

  await oarlock.start();
  const seller = newSeller();
  await oarlock.deliver(seller.event(seller.buy().id, { custom_data }));
  expect((await oarlock.api('/entitlements?account=ada')).entitled).toBe(true);
});

describe.skipIf(NO_POSTGRES)('on PostgreSQL', () => {
  it('loses nothing to a kill before or after its commit', async () => {
    const oarlock = await (await installed()).connect();
    const folder = oarlock.env.OARLOCK_DATA_DIR;
    const file = join(folder, 'secret');
    const old = readFileSync(file);
    const works = (name) => oarlock.must(`destination add --environment sandbox --name ${name}`, `pdl_ntfset_${name}`);
    const staged = () => readdirSync(folder).find((name) => /^secret\.next-[^.]+$/.test(name));

    const blocker = new pg.Client(oarlock.env.DATABASE_URL);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK TABLE sessions');
    const run = oarlock.launch(['secret', 'rotate'], NEW);
    await expect.poll(staged).toBeDefined();
    await run.stop('SIGKILL');
    await blocker.end();
    const stagedFile = join(folder, staged());
    await works('Before');
    expect(readFileSync(file)).toEqual(old);

    expect(await oarlock.must('secret rotate', NEW)).toContain('now uses');
    // The files as a kill just after the commit leaves them.
    writeFileSync(file, old);
    writeFileSync(stagedFile, `${NEW}\n`);
    await works('After');
    const names = readdirSync(folder).sort();
    expect(names).toEqual(['secret', expect.stringMatching(/^secret\.before-/)]);
    expect(readFileSync(join(folder, names[1]))).toEqual(old);
    expect(await oarlock.must('secret rotate', NEW)).toMatch(/already uses.*saved in/s);
  });

  it('stops a running instance loudly, signs everyone out, and leaves older backups to the old secret', async () => {
    const oarlock = await (await installed({ OARLOCK_SECRET })).connect();
    await oarlock.must('user add a@example.com --role admin', PASSWORD);
    await oarlock.must('backup older');
    const server = await oarlock.start();
    const cookie = await oarlock.signIn('a@example.com');
    const page = async () =>
      (await fetch(`${oarlock.url}/production`, { headers: { cookie }, redirect: 'manual' })).status;
    expect(await page()).toBe(200);

    expect(await oarlock.must('secret rotate', NEW)).toContain('Set OARLOCK_SECRET');
    expect(await page()).toBe(307);
    await expect
      .poll(() => oarlock.deliver({}))
      .toMatchObject({ status: 503, text: expect.stringContaining('secret rotate') });
    await server.stop();
    await oarlock.start({ OARLOCK_SECRET: NEW });
    expect((await oarlock.deliver({})).status).toBe(200);

    const target = await installed({ OARLOCK_SECRET });
    expect((await target.run(`restore ${join(oarlock.folder, 'older')}`)).stderr).not.toContain('is not the secret');
    expect(await target.must('secret rotate', NEW)).toContain('now uses');
  });

  it('makes no data folder for a command that was not given the secret', async () => {
    const oarlock = await (await installed({ OARLOCK_SECRET })).connect();
    const without = { OARLOCK_SECRET: '' };
    await oarlock.must('user add a@example.com --role admin', PASSWORD, without);
    expect(await oarlock.run('secret rotate', NEW, without)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is not the secret'),
    });
    expect(existsSync(oarlock.env.OARLOCK_DATA_DIR)).toBe(false);
  });
});

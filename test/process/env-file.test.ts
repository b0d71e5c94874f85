import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { installed } from '../support/installed';
import { newInstallation } from '../support/instance';
import { SECRETS } from '../support/seller';

it('reads .env from the working folder, and lets the real environment win', async () => {
  const oarlock = await installed();
  const file = join(oarlock.folder, '.env');
  const add = (name, extra?) =>
    oarlock.run(`destination add --environment sandbox --name ${name}`, `${SECRETS.sandbox}${name}`, extra);
  writeFileSync(file, '# Oarlock\r\nOTHER=\r\nexport OARLOCK_URL="https://file.example" # public\r\n');
  expect((await add('First')).stdout).toContain('https://file.example/');
  expect((await add('Second', { OARLOCK_URL: 'https://real.example' })).stdout).toContain('https://real.example/');

  writeFileSync(file, 'OARLOCK_POOL_SIZE=many\n');
  expect((await add('Third')).stderr).toMatch(/^oarlock: OARLOCK_POOL_SIZE must [^\n]+\n$/);
  rmSync(file);
  mkdirSync(file);
  expect((await add('Third')).code).toBe(0);
});

it.each([
  ['a byte-order mark', '\uFEFF'],
  ['a line of spaces', 'OTHER=1\n \t\n'],
  ['an indented comment', 'OTHER=1\n  # Oarlock\n'],
  ['a line that is no setting', '[oarlock]\n'],
])('reads the setting after %s', async (_name, before) => {
  const oarlock = await newInstallation({});
  onTestFinished(oarlock.remove);
  writeFileSync(join(oarlock.folder, '.env'), `${before}OARLOCK_POOL_SIZE=many\n`);
  expect((await oarlock.run('backup file')).stderr).toContain('OARLOCK_POOL_SIZE must');
});

/** A copy of the build, with the files that Next would load from a developer's checkout. */
function checkoutWith(settings) {
  const folder = mkdtempSync(join(tmpdir(), 'oarlock-checkout-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ['dist', 'package.json', 'next.config.js']) cpSync(name, join(folder, name), { recursive: true });
  for (const name of ['.next', 'node_modules', 'prisma']) symlinkSync(resolve(name), join(folder, name));
  for (const name of ['.env', '.env.local']) writeFileSync(join(folder, name), settings);
  return { program: join(folder, 'dist/oarlock.js') };
}

// Oarlock refuses this value, so a process that picked it up would not start.
const REFUSED = 'OARLOCK_POOL_SIZE=many\n';

it('takes no setting from the .env files beside the package', async () => {
  const oarlock = await newInstallation({}, checkoutWith(REFUSED));
  onTestFinished(oarlock.remove);
  await oarlock.connect();
  await oarlock.start();
  expect((await oarlock.deliver({})).status).toBe(200);
});

it('keeps every .env out of the demo', async () => {
  const oarlock = await newInstallation({}, checkoutWith(REFUSED));
  onTestFinished(oarlock.remove);
  writeFileSync(join(oarlock.folder, '.env'), REFUSED);
  const demo = await oarlock.start({}, { command: 'demo' });
  expect(await demo.stop()).toMatchObject({ code: 0 });
  expect(readdirSync(oarlock.folder)).toEqual(['.env']);
});

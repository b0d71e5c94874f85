// Installs Oarlock and its client outside the checkout, as a user would, and runs the main job. `--git` installs from a git URL.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startStandIn } from '../../lib/simulator/stand-in/api';
import { newInstallation, PASSWORD } from '../support/instance';
import { newSeller } from '../support/seller';

const folder = mkdtempSync(join(tmpdir(), 'oarlock-package-'));
const run = (command, args, cwd = folder) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] }).trim();
const pack = (source) =>
  join(folder, run('npm', ['pack', '--silent', '--pack-destination', folder], resolve(source)).split('\n').at(-1));
const installedFiles = () =>
  readdirSync(folder, { recursive: true }).map((path) => `${path} ${statSync(join(folder, path)).mtimeMs}`);

writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
run('npm', [
  'install',
  '--no-audit',
  '--no-fund',
  process.argv.includes('--git') ? `git+file://${resolve('.')}` : pack('.'),
  pack('client'),
]);
assert.match(run('npx', ['--no', '--', 'oarlock', '--version']), /^\d+\.\d+\.\d+$/);
const before = installedFiles();

const oarlock = await newInstallation(
  { PADDLE_API_URL: (await startStandIn()).url },
  { program: join(folder, 'node_modules/.bin/oarlock') },
);
await oarlock.connect();
await oarlock.must('user add admin@example.com --role admin', PASSWORD);
const server = await oarlock.start();
const seller = newSeller();
const { customer } = seller.buy();
await oarlock.flush(seller.paddle);

const cookie = await oarlock.signIn('admin@example.com');
for (const path of ['', '/events', `/customers/${customer}`, '/settings/notifications']) {
  const page = await fetch(`${oarlock.url}/production${path}`, { headers: { cookie }, redirect: 'manual' });
  assert.equal(page.status, 200, path);
  const assets = new Set((await page.text()).match(/\/_next\/static\/[\w/.~-]+\.(css|js)/g));
  assert.ok([...assets].some((asset) => asset.endsWith('.css')));
  for (const asset of [...assets, '/icon.svg']) assert.equal((await fetch(oarlock.url + asset)).status, 200, asset);
}
for (const path of ['metrics', 'openapi.json'])
  assert.equal(
    (await fetch(`${oarlock.url}/api/v1/${path}`, { headers: { authorization: `Bearer ${oarlock.key}` } })).status,
    200,
    path,
  );
assert.deepEqual(installedFiles(), before, 'It wrote inside its own package.');
assert.deepEqual(readdirSync(oarlock.folder), ['data']);

writeFileSync(
  join(folder, 'site.ts'),
  `import { type Answer, Oarlock } from 'oarlock-client';
  const replica = new Oarlock({ url: '${oarlock.url}', key: '${oarlock.key}' }).replica();
  await replica.sync();
  const answer: Answer = replica.check({ customer_id: '${customer}' });
  console.log(answer.reason);`,
);
run(resolve('node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'site.ts']);
assert.equal(run(process.execPath, ['site.js']), 'active');

const { code, stderr } = await server.stop();
assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
await oarlock.remove();
rmSync(folder, { recursive: true });
console.log('The installed package and its client ran the main job.');
process.exit();

// Runs the main job in the built image that the argument names, through buildah, with no other container engine.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { startStandIn } from '../../lib/simulator/stand-in/api';
import { freePort } from '../support/ports';
import { newInstallation, PASSWORD } from '../support/instance';
import { startPostgres } from '../support/postgres';
import { newSeller } from '../support/seller';

const buildah = (...args) => execFileSync('buildah', args, { encoding: 'utf8' }).trim();
const container = buildah('from', '--pull-never', process.argv[2]);
process.once('exit', () => buildah('rm', container));
const { Entrypoint, Cmd, Healthcheck } = JSON.parse(buildah('inspect', container)).Docker.config;

// buildah answers SIGTERM by killing what it runs, so a process says its id and is signalled directly.
const SAYING_ITS_ID = ['sh', '-c', 'echo $$ >&2 && exec "$@"', 'sh'];

async function stop(server) {
  const pid = Number.parseInt(server.stderr);
  process.kill(pid, 'SIGTERM');
  const { code, stderr } = await server.ended;
  assert.deepEqual({ code, stderr }, { code: 0, stderr: `${pid}\n` });
}

async function runMainJob(database) {
  const settings = { PORT: await freePort(), PADDLE_API_URL: (await startStandIn()).url, ...database };
  const variables = Object.entries(settings).map(([name, value]) => `--env=${name}=${value}`);
  const inside = ['run', '--network=host', '--pid=host', ...variables, container, '--'];
  const isHealthy = () => spawnSync('buildah', [...inside, ...Healthcheck.Test.slice(1)]).status === 0;
  const oarlock = await newInstallation(
    { ...process.env, ...settings },
    { command: ['buildah', ...inside, ...SAYING_ITS_ID, ...Entrypoint] },
  );
  const start = () => oarlock.start({}, { command: Cmd.join(' ') });
  await oarlock.connect();
  await oarlock.must('user add admin@example.com --role admin', PASSWORD);
  assert.equal(isHealthy(), false);

  const first = await start();
  assert.equal(isHealthy(), true);
  const seller = newSeller();
  const { customer, id } = seller.buy();
  const ask = () => oarlock.api(`/entitlements?customer_id=${customer}&plan=listing`);
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  await oarlock.flush(seller.paddle);
  assert.equal((await ask()).entitled, true);
  const headers = { cookie: await oarlock.signIn('admin@example.com') };
  const page = await fetch(`${oarlock.url}/production/customers/${customer}`, { headers, redirect: 'manual' });
  assert.match(await page.text(), new RegExp(id));
  await stop(first);

  // The data and the generated secret must outlive the process.
  const second = await start();
  assert.equal((await ask()).entitled, true);
  assert.equal((await oarlock.deliver(seller.event(id, { status: 'canceled' }))).outcome, 'applied');
  assert.equal((await ask()).entitled, false);
  await stop(second);
  await oarlock.remove();
}

assert.equal(buildah('run', container, '--', 'id', '-un'), 'node');
await runMainJob({});
const postgres = await startPostgres();
await runMainJob({ DATABASE_URL: postgres.url });
await postgres.stop();
const node = buildah('run', container, '--', 'node', '--version');
console.log(`The image ran the main job on Node ${node}, on the embedded database and on PostgreSQL.`);
process.exit();

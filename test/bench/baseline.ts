import { execFileSync, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/ports';
import { createDatabase, query } from '../support/postgres';
import { SECRETS } from '../support/seller';

const FOLDER = 'test/bench/baseline';
const NEXT = resolve('node_modules/next/dist/bin/next');
const env = {
  ...process.env,
  NEXT_TELEMETRY_DISABLED: '1',
  CHECKPOINT_DISABLE: '1',
  WEBHOOK_SECRET: SECRETS.production,
};

let built = false;

export function buildBaseline() {
  if (built) return;
  built = true;
  execFileSync('npx', ['prisma', 'generate', '--schema', `${FOLDER}/schema.prisma`], { env, stdio: 'pipe' });
  execFileSync(process.execPath, [NEXT, 'build', FOLDER], { env, stdio: 'pipe' });
}

/** A server and a database of its own for each baseline, so that memory is its own too. */
export async function startBaseline(postgresUrl) {
  const databaseUrl = await createDatabase(postgresUrl);
  await query(
    databaseUrl,
    'CREATE TABLE "Subscription" (id text PRIMARY KEY, "customerId" text NOT NULL, status text NOT NULL, "priceId" text, "endsAt" timestamp(3))',
  );
  // Its ES module build cannot find its own migrations.
  await createRequire(import.meta.url)('@supabase/stripe-sync-engine').runMigrations({ databaseUrl, schema: 'stripe' });
  const port = await freePort();
  const child = spawn(process.execPath, [NEXT, 'start', FOLDER, '-H', '127.0.0.1', '-p', String(port)], {
    env: { ...env, DATABASE_URL: databaseUrl },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  process.once('exit', () => child.kill('SIGKILL'));
  while (!(await fetch(`http://127.0.0.1:${port}/paddle`).catch(() => null))) await sleep(100);
  return { port, pid: child.pid, databaseUrl, stop: () => child.kill('SIGKILL') };
}

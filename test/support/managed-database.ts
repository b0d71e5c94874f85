import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueCertificate, OPENSSL } from './certificates';
import { freePort } from './ports';
import { postgresBinaries, query, SERVER_USER, serverFolder, startPostgres } from './postgres';
import { findProgram } from './programs';

const PGBOUNCER = findProgram('pgbouncer');
export const CAN_RUN_MANAGED_DATABASE = Boolean(PGBOUNCER && OPENSSL && postgresBinaries());

export const ROLE = 'seller';
export const ROLE_PASSWORD = 'p@ss/w:rd #100%?';

async function startPgBouncer(folder, postgresPort, { ca, cert, key }, poolSize) {
  const port = await freePort();
  const [settings, users] = [join(folder, 'pgbouncer.ini'), join(folder, 'users.txt')];
  writeFileSync(users, `"${ROLE}" "${ROLE_PASSWORD}"\n`);
  const lines = [
    ...['[databases]', `* = host=127.0.0.1 port=${postgresPort}`],
    ...['[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
    // In turn, so that a client's next transaction gets another of the server's connections.
    ...['pool_mode = transaction', `default_pool_size = ${poolSize}`, 'server_round_robin = 1'],
    ...['auth_type = scram-sha-256', `auth_file = ${users}`],
    ...['client_tls_sslmode = require', `client_tls_cert_file = ${cert}`, `client_tls_key_file = ${key}`],
    ...['server_tls_sslmode = verify-ca', `server_tls_ca_file = ${ca}`],
  ];
  writeFileSync(settings, `${lines.join('\n')}\n`);
  const child = spawn(PGBOUNCER, [settings], { ...SERVER_USER, cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
  process.once('exit', () => child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (data) => (log += data));
  while (!log.includes('process up')) {
    if (child.exitCode !== null) throw new Error(`PgBouncer did not start: ${log}`);
    await sleep(25);
  }
  return { port, stop: () => child.kill('SIGKILL') && once(child, 'exit') };
}

/**
 * PostgreSQL as a provider runs it: TLS from its own authority, a role that has a password and is no superuser, and
 * PgBouncer in transaction mode. That role gets in only over TLS.
 */
export async function startManagedDatabase({ poolSize = 5 } = {}) {
  const folder = serverFolder();
  const certificate = issueCertificate(folder, SERVER_USER);
  const rules = join(folder, 'hba.conf');
  writeFileSync(rules, 'local all all trust\nhost all postgres all trust\nhostssl all all all scram-sha-256\n');
  const postgres = await startPostgres({
    settings: [
      ...['ssl=on', `ssl_cert_file=${certificate.cert}`, `ssl_key_file=${certificate.key}`],
      ...[`hba_file=${rules}`, `unix_socket_directories=${folder}`],
    ],
  });
  await query(postgres.url, `CREATE ROLE ${ROLE} LOGIN PASSWORD '${ROLE_PASSWORD}'`);
  const pooler = await startPgBouncer(folder, postgres.port, certificate, poolSize);

  return {
    postgres,
    /** The authority's file, for `sslrootcert`. */
    ca: certificate.ca,
    socketFolder: folder,
    /** A database that the role owns. Add `&schema=NAME` to `direct` or `pooled`. `admin` is the superuser's URL. */
    async createDatabase(options = '') {
      const name = `test_${randomBytes(6).toString('hex')}`;
      await query(postgres.url, `CREATE DATABASE ${name} OWNER ${ROLE} TEMPLATE template0 ${options}`);
      const at = (port) =>
        `postgresql://${ROLE}:${encodeURIComponent(ROLE_PASSWORD)}@localhost:${port}/${name}?sslmode=verify-full&sslrootcert=${certificate.ca}`;
      return { name, direct: at(postgres.port), pooled: at(pooler.port), admin: postgres.url.replace(/\w+$/, name) };
    },
    async stop() {
      await pooler.stop();
      await postgres.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

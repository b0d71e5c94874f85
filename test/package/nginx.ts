import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueCertificate } from '../support/certificates';
import { freePort } from '../support/ports';
import { SERVER_USER, serverFolder } from '../support/postgres';
import { findProgram } from '../support/programs';
import { fromManual } from './manual';

export const NGINX = findProgram('nginx');

/** The real nginx, with the manual's settings, in front of an Oarlock on `upstreamPort`. */
export async function startNginx(upstreamPort) {
  const folder = serverFolder();
  const { ca, cert, key } = issueCertificate(folder, SERVER_USER);
  const port = await freePort();
  const [settings, pid, log] = ['nginx.conf', 'nginx.pid', 'access.log'].map((name) => join(folder, name));
  const site = fromManual('upstream', {
    '127.0.0.1:3000': `127.0.0.1:${upstreamPort}`,
    'listen 443': `listen 127.0.0.1:${port}`,
    '/etc/letsencrypt/live/oarlock.example.com/fullchain.pem': cert,
    '/etc/letsencrypt/live/oarlock.example.com/privkey.pem': key,
    'oarlock.example.com': 'localhost',
    '/var/log/nginx/oarlock.log': log,
  });
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    settings,
    `daemon off; pid ${pid}; error_log stderr; events {} http { access_log off; ${scratch.join(' ')}\n${site}}`,
  );
  const child = spawn(NGINX, ['-p', folder, '-c', settings], {
    ...SERVER_USER,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  process.once('exit', () => child.kill());
  // nginx writes this file once it listens.
  while (!existsSync(pid)) {
    if (child.exitCode !== null) throw new Error('nginx did not start.');
    await sleep(25);
  }
  return {
    url: `https://localhost:${port}`,
    ca,
    accessLog: () => readFileSync(log, 'utf8'),
    async stop() {
      if (child.kill()) await once(child, 'exit');
      rmSync(folder, { recursive: true });
    },
  };
}

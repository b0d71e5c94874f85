import type { Command } from 'commander';
import { setupLink } from '../../admin/auth/first-admin';
import { passwordsAreOn } from '../../admin/auth/methods';
import { pruneSessions } from '../../admin/auth/sessions';
import { config } from '../../platform/config';
import { isEmbedded } from '../../platform/database';
import { logFault } from '../../platform/log';
import { credentials, WRONG_SECRET } from '../../admin/settings/credentials';
import { withDatabase } from '../server/database';
import { PACKAGE_DIR, print, remark } from './command';

async function announce(): Promise<void> {
  const { OARLOCK_URL, OARLOCK_DATA_DIR } = config();
  const link = await setupLink();
  if (!(await credentials()).secretMatches)
    remark(`oarlock: ${WRONG_SECRET} Until then deliveries are answered 503, and Paddle retries them.`);
  if (isEmbedded())
    print(
      `Using the embedded database in ${OARLOCK_DATA_DIR}. It never calls fsync, so a power cut can lose data: for production, set DATABASE_URL to PostgreSQL.`,
    );
  print(
    `Oarlock is running at ${OARLOCK_URL}${link ? `\n\nCreate the first admin with this link, which works once:\n  ${link}\n` : ''}`,
  );
}

async function onReady(): Promise<void> {
  // Password sessions are refused even if this fails, so a read-only database need not stop the start.
  if (!passwordsAreOn()) await pruneSessions().catch((error: unknown) => logFault('ending password sessions', error));
  await announce();
}

async function start(dev: boolean): Promise<void> {
  const { serve } = await import('../server/serve');
  await withDatabase(PACKAGE_DIR, () => serve(PACKAGE_DIR, { dev }, onReady));
}

export function addServerCommands(program: Command): void {
  program
    .command('start')
    .description('migrate the database and serve')
    .action(() => start(false));
  program.command('dev', { hidden: true }).action(() => start(true));
  program
    .command('demo')
    .description('run a throwaway instance with a month of traffic')
    .action(async () => (await import('./demo')).runDemo(PACKAGE_DIR, print));
}

import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { backup } from '../../operations/backup/backup';
import { restore, verifyBackup } from '../../operations/backup/restore';
import { config } from '../../platform/config';
import { formatNumber, plural } from '../../platform/format';
import { readMigrations } from '../../platform/db/migrate';
import { secretFile } from '../../platform/secret-file';
import { credentials, WRONG_SECRET } from '../../admin/settings/credentials';
import { MAY_HAVE_COME_BACK } from '../../admin/settings/restore-review';
import { bindSecret } from '../../admin/settings/root-secret';
import { withDatabase } from '../server/database';
import { leaveBehind } from '../server/left-behind';
import { databaseName } from '../server/presence';
import { opened, PACKAGE_DIR, print, progressLine, remark } from './command';

function knownMigrations(): string[] {
  return readMigrations(PACKAGE_DIR).map(({ name }) => name);
}

async function backUp(file: string): Promise<void> {
  const line = progressLine();
  const rows = await opened(
    () =>
      backup(file, knownMigrations(), (table, done) => line.show(`Writing ${table}: ${plural(done, 'row')} so far`)),
    'read',
  );
  line.clear();
  print(
    `Wrote ${plural(rows, 'row')} to ${file}, from ${databaseName()}. A restore also needs ${existsSync(secretFile()) && !config().OARLOCK_SECRET ? `the secret in ${secretFile()}` : 'OARLOCK_SECRET'}, which is not in the backup.`,
  );
}

async function restoreFrom(file: string): Promise<void> {
  const migrations = readMigrations(PACKAGE_DIR);
  const verified = await verifyBackup(file, migrations);
  const { rows } = verified;
  const line = progressLine();
  const { secretMatches } = await withDatabase(
    PACKAGE_DIR,
    async () => {
      await restore(verified, migrations, (table, done) =>
        line.show(`Loading ${table}: ${formatNumber(done)} of ${plural(rows, 'row')}`),
      );
      await bindSecret();
      line.clear();
      await leaveBehind(PACKAGE_DIR);
      return credentials(true);
    },
    'restore',
  );
  print(
    `Restored ${plural(rows, 'row')} into ${databaseName()}. ${secretMatches ? 'Run' : 'Once the secret is right, run'} \`oarlock reconcile --environment production\` to fetch what has happened since.`,
  );
  print(`${MAY_HAVE_COME_BACK} Review that under “Needs attention”.`);
  if (!secretMatches) remark(`oarlock: The data is whole, and need not be restored again. ${WRONG_SECRET}`);
}

export function addBackupCommands(program: Command): void {
  program.command('backup <file>').description('write everything to one file').action(backUp);
  program.command('restore <file>').description('load a backup into an empty database').action(restoreFrom);
}

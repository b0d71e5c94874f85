import { secretCheck } from '../../admin/settings/credentials';
import { config } from '../../platform/config';
import { connect, disconnect } from '../../platform/database';
import { startEmbedded } from '../../platform/embedded';
import { isUnavailable, withDeadline } from '../../platform/faults';
import { migrate, readMigrations } from '../../platform/migrate';
import { inspectDatabase } from '../../platform/postgres/inspect';
import { messageOf, Problem } from '../../platform/problem';
import { SECOND } from '../../platform/time';
import { bindSecret } from '../../admin/settings/root-secret';

/** Opens and migrates the database for as long as `work` takes. */
export async function withDatabase<T>(packageDir: string, work: () => Promise<T>): Promise<T> {
  const { DATABASE_URL, OARLOCK_DATA_DIR, OARLOCK_POOL_SIZE } = config();
  const embedded = DATABASE_URL ? null : await startEmbedded(OARLOCK_DATA_DIR, packageDir);
  connect(embedded ?? (await inspectDatabase(DATABASE_URL ?? '', OARLOCK_POOL_SIZE, secretCheck)));
  try {
    await migrate(readMigrations(packageDir)).catch((error: unknown) => {
      throw DATABASE_URL && isUnavailable(error)
        ? new Problem('unavailable', `The database at DATABASE_URL cannot be used: ${messageOf(error)}.`)
        : error;
    });
    await bindSecret();
    return await work();
  } finally {
    // A frozen connection must not keep the process from stopping.
    await withDeadline(5 * SECOND, disconnect()).catch(() => undefined);
    await embedded?.stop();
  }
}

import { now } from '../../platform/time';
import { audit } from '../audit';
import { db } from '../../platform/database';
import { Problem } from '../../platform/problem';
import { credentials, forgetCredentials, secretCheck } from './credentials';

/** The first process to open a database binds it to its OARLOCK_SECRET. */
export async function bindSecret(): Promise<void> {
  const where = { secret_check: null };
  // A read-only database refuses an update even of no rows.
  if (await db().installation.count({ where }))
    await db().installation.updateMany({ where, data: { secret_check: secretCheck() } });
  forgetCredentials();
}

/** Gives up on everything that the lost secret encrypted, and binds the database to the present one. */
export async function resetSecret(actor: string): Promise<void> {
  if ((await credentials()).secretMatches)
    throw new Problem('conflict', 'OARLOCK_SECRET already matches this database, so nothing was changed.');
  await db().$transaction(async (tx) => {
    await tx.destination.updateMany({ where: { revoked_at: null }, data: { revoked_at: now() } });
    await tx.destination.updateMany({ data: { secret: null } });
    await tx.environmentSettings.updateMany({
      data: { paddle_key: null, paddle_key_id: null, paddle_key_expires_at: null },
    });
    await tx.endpoint.deleteMany();
    await tx.installation.updateMany({ data: { secret_check: secretCheck(), notify_webhook: null } });
    await audit(tx, { actor }, 'secret.reset');
  });
  forgetCredentials();
}

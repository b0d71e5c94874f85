import { PaddleError, type PaddleAccess } from '../paddle/api';
import { db } from '../platform/database';
import { IDS_A_REQUEST, readByIds } from './subscriptions';

/**
 * With another account's key a forced resync would end every real subscription. The sample leaves out what
 * voided events decided, since a forger can invent any number.
 */
export async function requireSameAccount(access: PaddleAccess): Promise<void> {
  const { environment } = access;
  const mirrored = await db().$queryRaw<{ id: string; voided: boolean }[]>`
    SELECT id, coalesce(voided, false) AS voided FROM subscriptions s
    LEFT JOIN events e ON e.environment = s.environment AND e.event_id = s.memory ->> 'decided_by'
    WHERE s.environment = ${environment}::environment AND memory ->> 'invented' IS NULL
    ORDER BY 2, md5(id) LIMIT ${IDS_A_REQUEST}`;
  if (mirrored.length === 0) return;
  const known = new Set(
    (
      await readByIds(
        access,
        mirrored.map(({ id }) => id),
      )
    ).rows.map((row) => row.id),
  );
  const strangers = mirrored.filter(({ id, voided }) => !voided && !known.has(id)).length;
  const allVoided = mirrored.every(({ voided }) => voided);
  if (
    known.size === 0 ? strangers > 0 || (allVoided && mirrored.length >= 10) : strangers >= 10 && strangers > known.size
  ) {
    throw new PaddleError(
      'key',
      `The API key looks like another account’s: Paddle knows ${known.size} of ${mirrored.length} mirrored subscriptions that were sampled. Nothing was changed. If the key is right, void the forged events first.`,
    );
  }
}

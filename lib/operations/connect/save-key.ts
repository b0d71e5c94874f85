import { z } from 'zod';
import type { Scope } from '../../admin/audit';
import { setPaddleKey, wellFormedKey } from '../../admin/settings/paddle-key';
import { isPaddleError, type PaddleAccess, type PaddleError, tryKey } from '../../paddle/api';
import { AppError, parse } from '../../platform/errors';
import { now, SECOND } from '../../platform/time';
import { refuseOtherAccount } from '../reconcile/same-account';

const expirySchema = z.iso
  .date('Write the expiry as a date, such as 2030-01-31.')
  .transform((day) => new Date(day))
  .refine((day) => day > now(), 'That expiry date has passed. Create a new key in Paddle, or correct the date.');

const ASKS_WITHIN_MS = 3 * SECOND;

/** If Paddle cannot tell in time, the key's first run asks again. */
async function refuseIfAnothers(access: PaddleAccess): Promise<void> {
  await refuseOtherAccount({ ...access, signal: AbortSignal.timeout(ASKS_WITHIN_MS) }).catch((error: unknown) => {
    if (isPaddleError(error) && error.kind === 'key') throw new AppError('invalid_request', error.message, 'key');
  });
}

/**
 * Saves a key that a person gave, unless its date has passed, Paddle refuses it or it is another account's. Any other
 * fault, such as an unreachable Paddle, says nothing against the key, so the key is saved and the fault is returned.
 */
export async function checkAndSetPaddleKey(
  scope: Scope,
  given: string,
  expiresOn?: string,
): Promise<PaddleError | null> {
  const { environment } = scope;
  const key = wellFormedKey(given, environment);
  const expiresAt = expiresOn ? parse(expirySchema, expiresOn, 'expires') : null;
  const access = { environment, key, expiresAt };
  const fault = await tryKey(access);
  if (fault?.kind === 'key') throw new AppError('invalid_request', `Nothing was saved. ${fault.message}`, 'key');
  if (fault?.kind !== 'outage') await refuseIfAnothers(access);
  await setPaddleKey(scope, key, expiresAt);
  return fault;
}

import { z } from 'zod';
import type { Scope } from '../../admin/audit';
import { setPaddleKey, wellFormedKey } from '../../admin/settings/paddle-key';
import { type PaddleError, tryKey } from '../../paddle/api';
import { AppError, parse } from '../../platform/errors';
import { now } from '../../platform/time';

const expirySchema = z.iso
  .date('Write the expiry as a date, such as 2030-01-31.')
  .transform((day) => new Date(day))
  .refine((day) => day > now(), 'That expiry date has passed. Create a new key in Paddle, or correct the date.');

/**
 * Saves a key that a person gave, unless its date has passed or Paddle refuses it. Any other fault, such as an
 * unreachable Paddle, says nothing against the key, so the key is saved and the fault is returned.
 */
export async function checkAndSetPaddleKey(
  scope: Scope,
  given: string,
  expiresOn?: string,
): Promise<PaddleError | null> {
  const { environment } = scope;
  const key = wellFormedKey(given, environment);
  const expiresAt = expiresOn ? parse(expirySchema, expiresOn, 'expires') : null;
  const fault = await tryKey({ environment, key, expiresAt });
  if (fault?.kind === 'key') throw new AppError('invalid_request', `Nothing was saved. ${fault.message}`, 'key');
  await setPaddleKey(scope, key, expiresAt);
  return fault;
}

'use server';

import { z } from 'zod';
import type { Outcome } from '@/components/actions/outcome';
import { parse } from '@/lib/platform/problem';
import { SECOND } from '@/lib/platform/time';
import { checkDestination } from '@/lib/operations/reconcile/destination-check';
import { addDestination, revokeDestination } from '@/lib/admin/settings/destinations';
import { setTolerance } from '@/lib/admin/settings/environment-settings';
import { paddleAccess, removePaddleKey, setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { act } from '../../../act';

export async function add(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) =>
    addDestination(visit, field('name'), field('secret')).then(() => 'Destination added.'),
  );
}

export async function revoke(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) =>
    revokeDestination(visit, field('name')).then(() => 'Destination revoked.'),
  );
}

export async function saveTolerance(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => setTolerance(visit, field('seconds')).then(() => 'Tolerance saved.'));
}

export async function saveKey(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    await setPaddleKey(
      visit,
      field('key'),
      field('expires') ? new Date(parse(z.iso.date('That is not a date.'), field('expires'))) : null,
    );
    // The key is saved whether or not Paddle answers in time.
    await checkDestination(await paddleAccess(visit.environment, AbortSignal.timeout(3 * SECOND))).catch(
      () => undefined,
    );
    return 'API key saved.';
  });
}

export async function removeKey(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit) => removePaddleKey(visit).then(() => 'API key removed.'));
}

export async function checkPaddleSide(form: FormData): Promise<Outcome> {
  return act('admin', form, async ({ environment }) => {
    await checkDestination(await paddleAccess(environment));
    return {};
  });
}

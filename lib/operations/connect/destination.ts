// Makes, adopts, mends and replaces Oarlock's destination in Paddle. It touches none that has another URL.
import { setTimeout as sleep } from 'node:timers/promises';
import { partition } from 'es-toolkit';
import { audit, type Scope } from '../../admin/audit';
import { addressNumber, webhookUrl } from '../../admin/settings/addresses';
import { credentials } from '../../admin/settings/credentials';
import { addDestination, revokeDestination } from '../../admin/settings/destinations';
import type { PaddleAccess } from '../../paddle/api';
import { WANTED_EVENTS } from '../../paddle/event-types';
import { createSetting, mendSetting, type NotificationSetting, switchOff } from '../../paddle/notification-settings';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { SECOND } from '../../platform/time';
import { ownSettings } from '../reconcile/destination-check';

/** A new destination hears only of this, which is rare, until its secret is saved here. */
const QUIET_EVENTS = ['api_key.revoked'];
/** Paddle waits this long for an answer, so by then nothing that it has sent is still on its way. */
const IN_FLIGHT_MS = 5 * SECOND;

function nextAddress(environment: Environment, ours: NotificationSetting[]): string {
  return webhookUrl(environment, Math.max(0, ...ours.map(({ url }) => addressNumber(environment, url) ?? 0)) + 1);
}

async function isSaved({ environment }: Scope, { secret }: NotificationSetting): Promise<boolean> {
  return (await credentials(true)).destinations.some(
    (each) => each.environment === environment && each.secret === secret,
  );
}

async function saveSecret(scope: Scope, setting: NotificationSetting): Promise<void> {
  if (await isSaved(scope, setting)) return;
  await addDestination(scope, `Paddle ${setting.id}`, setting.secret).catch(async (error: unknown) => {
    // Someone else may have connected at the same moment.
    if (!(await isSaved(scope, setting))) throw error;
  });
}

/** Leaves Paddle with an active destination that has the right events, and Oarlock with its secret. Says what it did. */
export async function ensureDestination(scope: Scope, access: PaddleAccess): Promise<string> {
  const ours = await ownSettings(access);
  const { revoked } = await credentials(true);
  const [leaked, usable] = partition(ours, ({ secret }) => revoked.some((each) => each.secret === secret));
  const adopted = usable.findLast(({ active }) => active) ?? usable.at(-1);
  const setting = adopted ?? (await createSetting(access, nextAddress(scope.environment, ours), WANTED_EVENTS));
  for (const each of [setting, ...usable.filter(({ active }) => active)]) await saveSecret(scope, each);
  const mended = await mendSetting(access, setting, WANTED_EVENTS);
  // Whatever these send is refused.
  for (const each of leaked.filter(({ active }) => active)) await switchOff(access, each);
  await audit(db(), scope, adopted ? 'destination.adopted' : 'destination.made_in_paddle', setting.id, setting.url);
  const what = adopted ? `The destination in Paddle${mended ? ' is mended. It' : ''}` : 'A new destination in Paddle';
  return `${what} delivers to ${setting.url}, and its secret is saved.`;
}

/** Each step leaves deliveries working, and whatever a failure leaves over is switched off by the next try. */
export async function replaceDestination(scope: Scope, access: PaddleAccess): Promise<string> {
  const { environment } = scope;
  const old = await ownSettings(access);
  if (old.length === 0)
    throw new AppError(
      'conflict',
      'No destination in this key’s Paddle account points here. Check the key, or connect first.',
    );
  const setting = await createSetting(access, nextAddress(environment, old), QUIET_EVENTS);
  await saveSecret(scope, setting);
  await mendSetting(access, setting, [
    ...WANTED_EVENTS,
    ...old.flatMap(({ active, events }) => (active ? events : [])),
  ]);
  await audit(db(), scope, 'destination.made_in_paddle', setting.id, setting.url);
  for (const each of old.filter(({ active }) => active)) await switchOff(access, each);
  await sleep(IN_FLIGHT_MS);
  for (const { secret } of old) {
    const saved = (await credentials(true)).destinations.find(
      (each) => each.environment === environment && each.secret === secret,
    );
    if (saved) await revokeDestination(scope, saved.name);
  }
  return setting.url;
}

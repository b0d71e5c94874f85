import { addressNumber, isPolled, webhookUrl } from '../../admin/settings/addresses';
import { isPaddleError, type PaddleAccess } from '../../paddle/api';
import { listSettings, type NotificationSetting } from '../../paddle/notification-settings';
import { db } from '../../platform/db/database';
import { credentials } from '../../admin/settings/credentials';
import type { Environment } from '../../platform/environment';
import { now, SECOND } from '../../platform/time';
import { eventsToTick } from './events-to-tick';
import { settingsOf } from '../../admin/settings/environment-settings';
import { paddleAccess } from '../../admin/settings/paddle-key';

export type DestinationCheck = {
  /** The endpoint that was looked for, which 0.2.0 did not store. */
  url?: string;
  /** When Paddle's side was last read. `problems` and `advice` are from then. */
  checked_at: string | null;
  /** Why the latest try to read it failed. */
  unchecked: string | null;
  problems: string[];
  advice: string[];
};

const WITHIN_MS = 4 * SECOND;

/** What was found for another address says nothing of this one. */
export function checkOfThisAddress(environment: Environment, stored: unknown): DestinationCheck | null {
  const check = stored as DestinationCheck | null;
  return check?.url && check.url !== webhookUrl(environment) ? null : check;
}

export async function lastCheck(environment: Environment): Promise<DestinationCheck | null> {
  return checkOfThisAddress(environment, (await settingsOf(environment)).destination_check);
}

/** The destinations in Paddle that point at one of this environment's addresses. */
export async function ownSettings(access: PaddleAccess): Promise<NotificationSetting[]> {
  return (await listSettings(access)).filter(({ url }) => addressNumber(access.environment, url) !== null);
}

async function inspect(access: PaddleAccess): Promise<Pick<DestinationCheck, 'problems' | 'advice'>> {
  const url = webhookUrl(access.environment);
  const ours = await ownSettings(access);
  if (ours.length === 0 && isPolled(access.environment)) return { problems: [], advice: [] };
  if (ours.length === 0) return { problems: [`No destination in Paddle points at ${url}.`], advice: [] };
  const active = ours.filter((setting) => setting.active && setting.traffic_source !== 'simulation');
  if (active.length === 0)
    return { problems: ['The destination in Paddle is switched off, or takes only simulated events.'], advice: [] };

  const secrets = (await credentials(true)).destinations
    .filter(({ environment }) => environment === access.environment)
    .map(({ secret }) => secret);
  const subscribed = active.flatMap((setting) => setting.events);
  const lacking = (wanted: string[]): string => wanted.filter((name) => !subscribed.includes(name)).join(', ');
  const { needed, useful } = await eventsToTick(access.environment);
  return {
    problems: [
      lacking(needed) && `The destination is not subscribed to ${lacking(needed)}.`,
      active.some(({ secret }) => secret && !secrets.includes(secret))
        ? 'A destination in Paddle signs with a secret that is not saved here.'
        : '',
    ].filter(Boolean),
    advice: lacking(useful) ? [`For a full timeline, also tick ${lacking(useful)}.`] : [],
  };
}

/** Paddle's answer holds signing secrets, so only the conclusions are kept. If it gives none, the last ones stand. */
export async function checkDestination(access: PaddleAccess): Promise<DestinationCheck> {
  const url = webhookUrl(access.environment);
  const check = await inspect(access).then(
    (found) => ({ ...found, url, checked_at: now().toISOString(), unchecked: null }),
    async (error: unknown) => {
      const timedOut = error instanceof Error && error.name === 'TimeoutError';
      if (!isPaddleError(error) && !timedOut) throw error;
      const last = await lastCheck(access.environment);
      const unchecked = timedOut ? 'Paddle gave no answer in time.' : error.message;
      return { url, checked_at: null, problems: [], advice: [], ...last, unchecked };
    },
  );
  await db().environmentSettings.update({
    where: { environment: access.environment },
    data: { destination_check: check },
  });
  return check;
}

/** For a person who is waiting. */
export async function checkDestinationBriefly(environment: Environment): Promise<DestinationCheck> {
  return checkDestination(await paddleAccess(environment, AbortSignal.timeout(WITHIN_MS)));
}

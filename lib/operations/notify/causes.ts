import { listAttention } from '../desk/attention';
import { sumByKey, total, traffic } from '../../billing/journal/counts';
import { ATTENTION_KINDS, countOpenFindings, FINDING_TITLES } from '../../billing/journal/findings';
import { lastDeliveryAt } from '../../billing/journal/read';
import { listRejections } from '../../billing/journal/rejections';
import type { Environment } from '../../platform/environment';
import { formatDay, formatSpan, plural } from '../../platform/format';
import { ago, DAY, fromNow, HOUR, now } from '../../platform/time';
import { shortfall } from '../reconcile/runs';
import { settingsOf } from '../../admin/settings/environment-settings';
import { paddleKeyExpiry } from '../../admin/settings/paddle-key';

export interface Cause {
  cause: string;
  title: string;
}

const RUN_OF_REJECTIONS = 5;

async function attention(environment: Environment): Promise<Cause[]> {
  const [items, findings] = await Promise.all([listAttention(environment, Infinity), countOpenFindings(environment)]);
  return [
    ...items.map(({ cause, title }) => ({ cause: `attention ${cause}`, title })),
    ...ATTENTION_KINDS.filter((kind) => findings[kind]).map((kind) => ({
      cause: `attention ${kind}`,
      title: FINDING_TITLES[kind],
    })),
  ];
}

async function rejections(environment: Environment): Promise<Cause[]> {
  const recent = (await listRejections(environment, ago(HOUR))).sort((a, b) => b.count - a.count);
  const count = recent.reduce((sum, each) => sum + each.count, 0);
  return count < RUN_OF_REJECTIONS
    ? []
    : [{ cause: 'rejections', title: `${plural(count, 'request')} were rejected. ${recent[0]?.detail}` }];
}

/** A silence is unusual once it has lasted six hours, and long enough for twenty deliveries at the last fortnight's rate. */
async function silence(environment: Environment): Promise<Cause[]> {
  const last = await lastDeliveryAt(environment);
  const silent = last ? now().getTime() - last.getTime() : 0;
  if (!last || silent < 6 * HOUR) return [];
  const usual =
    total(sumByKey(await traffic(environment, 'outcome', new Date(last.getTime() - 14 * DAY)))) / (14 * DAY);
  return usual * silent < 20 || environment === 'sandbox'
    ? []
    : [{ cause: 'silence', title: `Paddle has delivered nothing for ${formatSpan(silent)}, which is unusual here` }];
}

async function reconciliation(environment: Environment): Promise<Cause[]> {
  const run = await shortfall(environment);
  return run ? [{ cause: 'reconciliation', title: `Reconciliation fell short. ${run.reason}` }] : [];
}

async function paddleKey(environment: Environment): Promise<Cause[]> {
  const expiry = await paddleKeyExpiry(await settingsOf(environment));
  return expiry && expiry < fromNow(7 * DAY)
    ? [
        {
          cause: 'paddle_key',
          title: `The Paddle API key ${expiry < now() ? 'expired' : 'expires'} on ${formatDay(expiry)}`,
        },
      ]
    : [];
}

/** Everything that is wrong now. */
export async function currentCauses(environment: Environment): Promise<Cause[]> {
  return (
    await Promise.all([attention, rejections, silence, reconciliation, paddleKey].map((find) => find(environment)))
  ).flat();
}

import { countAttention } from '../desk/attention';
import { sumByKey, traffic } from '../../billing/journal/counts';
import { countEvents } from '../../billing/journal/read';
import type { Environment } from '../../platform/environment';
import { formatNumber, formatSpan, plural } from '../../platform/format';
import { ago, DAY, HOUR, now } from '../../platform/time';
import { describeHealing } from '../reconcile/report';
import { fellShort, healedSince, lastReconciliation, type Run } from '../reconcile/runs';
import { settingsOf } from '../../admin/settings/environment-settings';

/** The morning's answer to "were all of last night's events applied?", for the overview and the digest alike. */
export interface Proof {
  verdict: 'well' | 'attention' | 'unchecked';
  sentence: string;
  /** What was healed, or why Paddle could not be asked. */
  notes: string[];
}

function whyUnchecked(hasKey: boolean, run: Run | null): string | null {
  if (!hasKey) return 'No Paddle API key is saved.';
  if (!run?.finished_at) return 'No reconciliation has run yet.';
  if (fellShort(run)) return run.reason;
  return run.finished_at < ago(HOUR)
    ? `The last reconciliation was ${formatSpan(now().getTime() - run.finished_at.getTime())} ago.`
    : null;
}

export async function readProof(environment: Environment): Promise<Proof> {
  // Arrivals are counted by the hour, so the day starts on one.
  const since = new Date(Math.floor(ago(DAY).getTime() / HOUR) * HOUR);
  const [sources, fetched, attention, run, settings, healed] = await Promise.all([
    traffic(environment, 'source', since),
    countEvents(environment, { source: 'fetched', from: since.toISOString() }),
    countAttention(environment),
    lastReconciliation(environment),
    settingsOf(environment),
    healedSince(environment, since),
  ]);
  const arrived = sumByKey(sources).delivered ?? 0;
  const { open } = attention;
  const needs =
    open === 0 ? 'none needs attention' : `${formatNumber(open)} ${open === 1 ? 'needs' : 'need'} attention`;
  const healing = describeHealing(healed);
  const notes = healing ? [`Reconciliation ${healing}.`] : [];

  const unchecked = whyUnchecked(settings.paddle_key !== null, run);
  if (unchecked) {
    return {
      verdict: open > 0 ? 'attention' : 'unchecked',
      sentence: `Last 24 hours: ${plural(arrived, 'event')} arrived and ${needs}, but Oarlock could not confirm with Paddle that nothing is missing.`,
      notes: [unchecked, ...notes],
    };
  }
  return {
    verdict: open > 0 ? 'attention' : 'well',
    sentence: `Last 24 hours: Paddle sent ${plural(arrived + fetched, 'event')}. ${formatNumber(arrived)} arrived, ${formatNumber(fetched)} ${fetched === 1 ? 'was' : 'were'} fetched, ${needs}.`,
    notes,
  };
}

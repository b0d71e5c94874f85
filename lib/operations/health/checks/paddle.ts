// Whether Oarlock can check itself against Paddle. The API key is optional, so with none saved there is nothing to tell by.
import { isReachable } from '../../../admin/settings/addresses';
import { askKeyState, type KeyRow, keyStateOf } from '../../../admin/settings/paddle-key';
import { inEnvironment, sql } from '../../../platform/db/sql';
import { formatDay, formatMoment } from '../../../platform/format';
import { DAY, fromNow } from '../../../platform/time';
import { checkOfThisAddress } from '../../reconcile/destination-check';
import { isPreview } from '../../reconcile/reconcile';
import { describeHealing } from '../../reconcile/report';
import { fellShort, type Run } from '../../reconcile/runs';
import type { Check, Problem } from '../check';

/** A catch-up follows a preview that finds missing events. Any other difference waits for a comparison. */
function problemsOfPreview({ id, reason, report }: Run): Problem[] {
  const link = { path: `reconciliation/${id}`, label: 'See the preview' };
  if (!report.ran_to_end)
    return [
      {
        code: 'preview_incomplete',
        severity: 'warning',
        message: `A preview could not finish. ${reason}`,
        fix: 'Put that right, then preview again.',
        clears: 'a later preview or comparison reaches its end',
        link,
      },
    ];
  if (!describeHealing({ ...report, fetched: 0 }) && report.differing === 0) return [];
  return [
    {
      code: 'preview_differs',
      severity: 'warning',
      message: 'A preview found that the mirror differs from Paddle',
      fix: 'Look at what it would change, and run it for real.',
      clears: 'a comparison is made, or a later preview finds nothing',
      link,
    },
  ];
}

export const reconciliation: Check = {
  about: 'the last reconciliation',
  judge(_rows, { hasPaddleKey, runs, lastRun }) {
    if (!hasPaddleKey) return null;
    if (lastRun && fellShort(lastRun))
      return [
        {
          code: 'reconciliation_incomplete',
          severity: 'error',
          message: `Reconciliation fell short. ${lastRun.reason}`,
          fix: 'Put that right, then run it again.',
          clears: 'a reconciliation is complete',
          link: { path: `reconciliation/${lastRun.id}`, label: 'See the run' },
        },
      ];
    const latest = runs.find(({ kind }) => kind !== 'catch_up');
    if (latest && isPreview(latest.kind)) return problemsOfPreview(latest);
    return lastRun && [];
  },
};

export const paddleKey: Check<KeyRow> = {
  about: 'the Paddle API key',
  ask: askKeyState,
  judge([row]) {
    if (!row) return null;
    const { expiry, fault } = keyStateOf(row);
    const replace = {
      fix: 'Create a new key in Paddle, and save it in Settings.',
      clears: 'a key that Paddle takes, with over a week left, is saved',
      link: { path: 'settings#api-key', label: 'Replace the key', adminOnly: true },
    };
    if (fault) return [{ ...replace, ...fault, severity: 'error' }];
    if (!expiry || expiry > fromNow(7 * DAY)) return [];
    const message = `The Paddle API key expires on ${formatDay(expiry)}`;
    return [{ ...replace, code: 'paddle_key_expiring', severity: 'warning', message }];
  },
};

/** This is a warning because the catch-up brings in what Paddle does not deliver. */
export const paddleDestination: Check<{ stored: unknown }> = {
  about: 'the destination in Paddle',
  ask: (environment) => sql`SELECT destination_check AS stored FROM environments WHERE ${inEnvironment(environment)}`,
  judge([row], { environment, hasPaddleKey, lastDelivery }) {
    const found = checkOfThisAddress(environment, row?.stored);
    if (!found?.checked_at) return null;
    const { problems, checked_at, unchecked } = found;
    if (!hasPaddleKey && lastDelivery && lastDelivery > new Date(checked_at)) return null;
    if (problems.length === 0) return [];
    const stale = unchecked
      ? ` That was on ${formatMoment(checked_at)}, and it could not be checked since. ${unchecked}`
      : '';
    return [
      {
        code: 'destination_misconfigured',
        severity: 'warning',
        message: problems.join(' '),
        fix: `${isReachable() ? 'Choose Mend in Settings' : 'Set OARLOCK_URL to a public HTTPS address and connect again'}, or put it right in Paddle and check again.${stale}`,
        clears: hasPaddleKey ? 'a check of Paddle’s settings finds nothing wrong' : 'a delivery gets in',
        link: { path: 'settings', label: 'Open settings', adminOnly: true },
      },
    ];
  },
};

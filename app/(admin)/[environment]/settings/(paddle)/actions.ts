'use server';

import type { Outcome } from '@/components/actions/outcome';
import { isPolled, isReachable } from '@/lib/admin/settings/addresses';
import { changeSigningSecret, connectPaddle } from '@/lib/operations/connect/connect';
import { checkDestinationBriefly } from '@/lib/operations/reconcile/destination-check';
import { addDestination, lastDestinationWarning, revokeDestination } from '@/lib/admin/settings/destinations';
import { setTolerance } from '@/lib/admin/settings/environment-settings';
import { removePaddleKey } from '@/lib/admin/settings/paddle-key';
import { checkAndSetPaddleKey } from '@/lib/operations/connect/save-key';
import { describeTestTraffic, previewRemoval, removeTestTraffic } from '@/lib/billing/test-traffic/remove';
import { labelImpact } from '@/lib/operations/desk/lists';
import type { Environment } from '@/lib/platform/environment';
import { AppError } from '@/lib/platform/errors';
import { digestOf } from '@/lib/platform/digest';
import { formatMoment } from '@/lib/platform/format';
import { sendTestPurchase, standingRejection } from '@/lib/simulator/test-purchase';
import { act, ifConfirmed } from '../../../act';

/** The look at Paddle's settings is optional, so the action succeeds with no key, or with no answer in time. */
async function recheckPaddleSide(environment: Environment): Promise<void> {
  await checkDestinationBriefly(environment).catch(() => undefined);
}

export async function connect(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const { said, fault } = await connectPaddle(visit, { key: field('key'), lent: field('lent') });
    if (!fault) return said.join(' ');
    // Trying again from the open dialog cannot mend the address.
    return { [isReachable() || isPolled(visit.environment) ? 'error' : 'warning']: [fault, ...said].join(' ') };
  });
}

export async function changeSecret(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const url = await changeSigningSecret(visit, field('lent'));
    return `The secret is changed, and the old one revoked. Paddle now delivers to ${url}.`;
  });
}

export async function add(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    await addDestination(visit, field('name'), field('secret'));
    await recheckPaddleSide(visit.environment);
    return 'Destination added.';
  });
}

export async function revoke(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const { last } = await revokeDestination(visit, field('name'));
    await recheckPaddleSide(visit.environment);
    return last
      ? { warning: `Destination revoked. ${lastDestinationWarning(visit.environment)}` }
      : 'Destination revoked.';
  });
}

export async function saveTolerance(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => setTolerance(visit, field('seconds')).then(() => 'Tolerance saved.'));
}

export async function saveKey(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const fault = await checkAndSetPaddleKey(visit, field('key'), field('expires'));
    if (fault) return { warning: `API key saved, but it could not be checked. ${fault.message}` };
    await recheckPaddleSide(visit.environment);
    return 'API key saved.';
  });
}

export async function removeKey(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit) => removePaddleKey(visit).then(() => 'API key removed.'));
}

export async function sendTest(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const rejection = await standingRejection();
    async function send(): Promise<Outcome> {
      const { unmapped } = await sendTestPurchase(visit, { putRight: rejection !== undefined });
      return {
        message: `The test purchase arrived.${unmapped ? ' Its price is in no plan yet: map it on the overview.' : ''}`,
      };
    }
    if (!rejection) return send();
    const caution = {
      title: `A delivery was rejected on ${formatMoment(rejection.last_at)}`,
      lines: [rejection.detail],
    };
    return ifConfirmed(field, { caution, digest: digestOf(rejection.reason, rejection.last_at) }, send);
  });
}

export async function removeTests(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const { traffic, impact, digest } = await previewRemoval(visit.environment);
    if (traffic.events.length === 0) throw new AppError('conflict', 'There is no test traffic to remove.');
    const preview = { events: traffic.events.length, impact: await labelImpact(visit.environment, impact), digest };
    return ifConfirmed(field, preview, async () => {
      await removeTestTraffic(visit, traffic);
      return { message: `Removed ${describeTestTraffic(traffic)}.` };
    });
  });
}

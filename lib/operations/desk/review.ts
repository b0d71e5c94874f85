import { chunk } from 'es-toolkit';
import { z } from 'zod';
import { formatMoney } from '../../core/money';
import { FINDING_KINDS, type NewFinding, raiseFindings, REVIEW_KINDS } from '../attention/findings';
import type { Returned } from '../../billing/mirror/refunds';
import { testTrafficAmong } from '../../billing/test-traffic/label';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { formatDay } from '../../platform/format';
import { ago, DAY } from '../../platform/time';
import { duplicates } from './duplicates';
import { inEnvironment, sql } from '../../platform/db/sql';
import { forgetMadeGood } from '../attention/losses';

export const reviewFilterSchema = z.object({
  kind: z.enum(FINDING_KINDS).optional(),
  acknowledged: z.literal('1').optional(),
});

/** An adjustment that only a voided event told of does not count. A one-time charge does not pay for its subscription. */
async function refunded(environment: Environment): Promise<NewFinding[]> {
  const rows = await db().$queryRaw<{ subject_id: string; returned: Returned; action: string }[]>(sql`
    SELECT DISTINCT ON (s.id) s.id AS subject_id, returned,
      (SELECT a -> 'state' ->> 'action' FROM json_array_elements(adjustments) a
        WHERE a ->> 'id' = returned ->> 'adjustment_id') AS action
    FROM payments p JOIN subscriptions s ON s.environment = p.environment AND s.id = p.subscription_id AND s.entitled
    WHERE p.${inEnvironment(environment)} AND adjusted AND returned IS NOT NULL
      AND p.state ->> 'origin' IS DISTINCT FROM 'subscription_charge'
      AND NOT EXISTS (SELECT FROM events e WHERE e.environment = p.environment AND e.event_id = returned ->> 'event_id' AND voided)
    ORDER BY s.id, returned ->> 'adjustment_id' DESC`);
  return rows.map(({ subject_id, action, returned: { reason, adjustment_id, total, currency, at } }) => ({
    subject_id,
    occurrence: adjustment_id,
    detail: `${total && currency ? formatMoney(total, currency) : 'A payment'} was ${reason === 'refunded' ? `${action}ed in full` : 'charged back'}${at ? ` on ${formatDay(at)}` : ''}, and the subscription is still entitled. ${action === 'chargeback_warning' ? 'It was a chargeback warning, so Paddle has already refunded the buyer. ' : ''}To end that, an admin can cancel it.`,
  }));
}

async function longPastDue(environment: Environment): Promise<NewFinding[]> {
  const rows = await db().subscription.findMany({
    where: { environment, status: 'past_due', past_due_since: { lt: ago(30 * DAY) } },
    select: { id: true, past_due_since: true },
  });
  return rows.map(({ id, past_due_since: since }) => ({
    subject_id: id,
    occurrence: since?.toISOString() ?? '',
    detail: `Unpaid since ${formatDay(since ?? 0)}. Paddle never ends an invoiced subscription by itself: chase the payment, or have an admin cancel it.`,
  }));
}

async function overdue(environment: Environment): Promise<NewFinding[]> {
  const rows = await db().subscription.findMany({
    where: { environment, entitled: true, status: { not: 'past_due' }, due_at: { lt: ago(3 * DAY) } },
    select: { id: true, due_at: true },
  });
  return rows.map(({ id, due_at: due }) => ({
    subject_id: id,
    occurrence: due?.toISOString() ?? '',
    detail: `Paddle should have renewed or changed it on ${formatDay(due ?? 0)}, and has said nothing. Fetch it from Paddle.`,
  }));
}

const SWEEPS = { refunded, duplicate: duplicates, long_past_due: longPastDue, overdue };

/** Lists where money and access disagree, and takes off the list what no longer does. It never changes an answer. */
export async function sweepForReview(environment: Environment): Promise<void> {
  await forgetMadeGood(environment);
  // Until an upgrade has filled in the mirror, a sweep would drop findings and the notes on them.
  if (await db().upgradeStep.count({ where: { environment } })) return;
  for (const kind of REVIEW_KINDS) {
    const found = await SWEEPS[kind](environment);
    const tests = await testTrafficAmong(
      environment,
      'subscriptions',
      found.map(({ subject_id }) => subject_id),
    );
    const findings = found.filter(({ subject_id }) => !tests.has(subject_id));
    for (const page of chunk(findings, 2000)) await raiseFindings(db(), environment, kind, page);
    await db().$executeRaw(sql`
      DELETE FROM findings WHERE ${inEnvironment(environment)} AND kind = ${kind}
        AND subject_id <> ALL(${findings.map(({ subject_id }) => subject_id)}::text[])`);
  }
}

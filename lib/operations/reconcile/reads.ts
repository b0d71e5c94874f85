import type { z } from 'zod';
import { asOf } from '../../../client/src/answer';
import { addImpact, type Impact } from '../../billing/entitlement/impact';
import { currentRules } from '../../billing/rules/rules';
import { subscriptionView } from '../../billing/entitlement/views';
import { withLock } from '../../billing/lock';
import { apply } from '../../billing/ingest/apply';
import { decideRead } from '../../billing/ingest/decide-read';
import { addSubscriptions, openDraft } from '../../billing/ingest/draft';
import type { Outcome, Read } from '../../billing/ingest/entries';
import { clearFindings, MISMATCH_KINDS, raiseFindings } from '../../billing/journal/findings';
import type { ListPage } from '../../paddle/api';
import type { Entity } from '../../paddle/entities';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Pass } from './report';

async function rehearse(environment: Environment, reads: Read[], impact: Impact): Promise<Outcome[]> {
  const context = { tx: db(), environment, rules: await currentRules(environment), now: new Date(), hasErasures: true };
  const draft = await openDraft(context, reads);
  await addSubscriptions(context, draft, reads, { lock: false });
  const outcomes = reads.map((read) => decideRead(draft, read).outcome);
  const now = Date.now();
  for (const { stored, subscription } of draft.writes.values())
    addImpact(impact, stored && asOf(stored.view, now), subscriptionView(subscription, context.rules, now));
  return outcomes;
}

function write(environment: Environment, reads: Read[]): Promise<Outcome[]> {
  return withLock(environment, async (lock) => {
    const outcomes = await apply(lock, reads);
    const ahead = reads.filter((read, index) => outcomes[index] === 'ahead' && read.entity.kind === 'subscription');
    await clearFindings(
      lock.tx,
      environment,
      MISMATCH_KINDS,
      reads.filter((read) => !ahead.includes(read)).map(({ entity }) => entity.id),
    );
    await raiseFindings(
      lock.tx,
      environment,
      'ahead_of_paddle',
      ahead.map(({ entity }) => ({
        subject_id: entity.id,
        occurrence: String(entity.updated_at),
        detail: `Paddle says ${entity.state.status}, but an event with a later date says something else. If Paddle did not send that event, treat the secret as leaked.`,
      })),
    );
    return outcomes;
  });
}

/** Sends reads down the one write path, or in a dry run through its decisions alone. */
export async function applyReads({ access, report }: Pass, reads: Read[]): Promise<void> {
  if (reads.length === 0) return;
  const outcomes = await (report.impact
    ? rehearse(access.environment, reads, report.impact)
    : write(access.environment, reads));
  for (const [index, { entity, force }] of reads.entries()) {
    const outcome = outcomes[index];
    if (outcome === 'ahead') report.differing += 1;
    if (outcome !== 'added' && outcome !== 'corrected') continue;
    report[entity.kind === 'customer' ? 'customers' : force === 'invented' ? 'ended' : outcome] += 1;
  }
}

export function applyPage(pass: Pass, schema: z.ZodType<Entity>, { rows, readAt }: ListPage): Promise<void> {
  const entities = rows.flatMap((row) => schema.safeParse(row).data ?? []);
  pass.report.unreadable += rows.length - entities.length;
  return applyReads(
    pass,
    entities.map((entity) => ({ kind: 'read', entity, readAt, force: pass.force })),
  );
}

import type { Holding } from '../../../client/src/types';
import type { JournalEvent } from '../../billing/journal/read';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Moment } from './narrate';
import { purchasePhrases, type PurchaseStep } from './purchase-phrases';

const MOST_CHANGES = 2000;
const RULE_CAUSES: Record<string, string> = { catalogue: 'The catalogue changed', policy: 'A policy changed' };
const CAUSES: Record<string, string> = { ...RULE_CAUSES, time: 'Its time ran out', grant: 'Through a grant' };

interface Step {
  view: Holding;
  before: Holding | undefined;
  cause: string;
  event_id: string | null;
  at: Date;
}

type Told = Pick<Moment, 'title' | 'details' | 'tone'> & { at?: Date };

function tellHolding({ view, before, cause }: Step): Told | null {
  const plans = (holding: Holding | undefined): string => holding?.plans.map(({ key }) => key).join(', ') || 'none';
  const details = [CAUSES[cause] ?? []].flat();
  if (view.entitled !== (before?.entitled ?? false))
    return { title: `Access ${view.entitled ? 'began' : 'ended'}`, details, tone: view.entitled ? 'good' : 'bad' };
  if (cause !== 'catalogue' || plans(before) === plans(view)) return null;
  return { title: `Plans changed to ${plans(view)}`, details, tone: 'good' };
}

function tellPurchase(step: PurchaseStep, cause: string): Told | null {
  const [tone, [title, ...details]] = purchasePhrases(step);
  if (!title) return null;
  const { reason, entitled_until } = step.view;
  const ranOut = reason === 'purchase_expired' && entitled_until && !RULE_CAUSES[cause];
  return {
    title,
    details: details.concat(RULE_CAUSES[cause] ?? []),
    tone,
    at: ranOut ? new Date(entitled_until) : undefined,
  };
}

/** Each time that these holdings began, ended or changed access, from what the feed told sites. */
export async function accessMoments(
  environment: Environment,
  ids: string[],
  events: JournalEvent[],
): Promise<Moment[]> {
  const changes = await db().change.findMany({
    where: { environment, subject_id: { in: ids } },
    orderBy: { version: 'desc' },
    take: MOST_CHANGES,
  });
  const happened = new Map(events.map(({ event_id, occurred_at }) => [event_id, new Date(occurred_at)]));
  const last = new Map<string, Holding>();
  // Changes that were saved together share a time, and one purchase's end moves the others in its queue.
  const batches: (typeof changes)[] = [];
  for (const change of changes.reverse()) {
    const batch = batches.at(-1);
    if (batch?.[0]?.at.getTime() === change.at.getTime()) batch.push(change);
    else batches.push([change]);
  }
  return batches.flatMap((together) => {
    const steps = together.map(({ subject_id, view: stored, cause, event_id, at }): Step => {
      const view = stored as unknown as Holding;
      const before = last.get(subject_id);
      last.set(subject_id, view);
      return { view, before, cause, event_id, at };
    });
    const ended = new Set(
      steps.filter(({ view, before }) => before?.entitled && !view.entitled).map(({ view }) => view.id),
    );
    const purchases = [...last.values()]
      .filter((view) => view.kind === 'purchase')
      .map((view) => ({ view, justEnded: ended.has(view.id) }));
    return steps.flatMap((step): Moment[] => {
      const { view, cause } = step;
      const told =
        view.kind === 'purchase'
          ? tellPurchase(
              {
                view,
                before: step.before as typeof view | undefined,
                others: purchases.filter((other) => other.view.id !== view.id),
              },
              cause,
            )
          : tellHolding(step);
      if (!told) return [];
      const at = told.at ?? happened.get(step.event_id ?? '') ?? step.at;
      return [{ ...told, at, kind: 'access', about: view.id, minor: false }];
    });
  });
}

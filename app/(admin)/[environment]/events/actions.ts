'use server';

import type { Outcome } from '@/components/actions/outcome';
import { bulkKindSchema, bulkProgress, startBulk } from '@/lib/billing/ingest/bulk';
import { dismissEvent } from '@/lib/billing/ingest/close';
import { replayEvent } from '@/lib/billing/ingest/replay';
import { type EventFilter, eventFilterSchema } from '@/lib/billing/journal/filter';
import { needsAttention } from '@/lib/billing/journal/states';
import { countEvents } from '@/lib/billing/journal/read';
import { parseJson } from '@/lib/paddle/event';
import { parse } from '@/lib/platform/problem';
import { act, type Fields } from '../../act';

function filterIn(field: Fields): EventFilter {
  return parse(eventFilterSchema, parseJson(Buffer.from(field('filter'))));
}

export async function replay(form: FormData): Promise<Outcome> {
  return act('support', form, async (visit, field) => {
    const state = await replayEvent(visit, field('id'));
    return needsAttention(state) ? `Replayed, and it is still ${state}.` : `Replayed. It is now ${state}.`;
  });
}

export async function dismiss(form: FormData): Promise<Outcome> {
  return act('support', form, (visit, field) =>
    dismissEvent(visit, field('id'), field('note')).then(() => 'Dismissed.'),
  );
}

export async function countForBulk(form: FormData): Promise<Outcome> {
  return act('support', form, async ({ environment }, field) => ({
    bulk: { id: '', total: await countEvents(environment, filterIn(field)), done: 0, outcomes: {}, finished: false },
  }));
}

export async function beginBulk(form: FormData): Promise<Outcome> {
  return act(form.get('kind') === 'void' ? 'admin' : 'support', form, async (visit, field) => {
    const id = await startBulk(visit, parse(bulkKindSchema, field('kind')), filterIn(field), field('note'));
    return { bulk: { id, ...(await bulkProgress(visit.environment, id)) } };
  });
}

export async function readBulk(form: FormData): Promise<Outcome> {
  return act('support', form, async ({ environment }, field) => ({
    bulk: { id: field('id'), ...(await bulkProgress(environment, field('id'))) },
  }));
}

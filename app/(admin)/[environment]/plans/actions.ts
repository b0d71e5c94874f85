'use server';

import type { Outcome } from '@/components/actions/outcome';
import { takeBackCatalogue } from '@/lib/billing/rules/change-rules';
import { assign, removePlan, savePlan, unassign } from '@/lib/billing/catalogue/edits';
import { replayEvent } from '@/lib/billing/ingest/replay';
import { Problem } from '@/lib/platform/problem';
import { act, previewOrSave } from '../../act';

function listIn(text: string, separator: RegExp): string[] {
  return text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}

export async function save(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => {
    const key = field('key').trim();
    const ids = [...form.getAll('ids').filter((id) => typeof id === 'string'), ...listIn(field('other_ids'), /[\s,;]/)];
    const isProduct = (id: string): boolean => id.startsWith('pro_');
    const plan = {
      key,
      name: field('name').trim() || key,
      features: listIn(field('features'), /,/),
      price_ids: ids.filter((id) => !isProduct(id)),
      product_ids: ids.filter(isProduct),
    };
    return previewOrSave(visit, field, { catalogue: savePlan(field('old_key') || null, plan) }, 'Plan saved.');
  });
}

export async function remove(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) =>
    previewOrSave(visit, field, { catalogue: removePlan(field('key')) }, 'Plan removed.'),
  );
}

/** The price's other events are replayed in the background. */
export async function mapPrice(form: FormData): Promise<Outcome> {
  return act('admin', form, async (visit, field) => {
    const plan = field('ignore') ? null : field('plan') || field('new_plan').trim();
    if (plan === '') throw new Problem('invalid_request', 'Give the new plan a key.');
    const catalogue = field('product_id')
      ? assign('product', field('product_id'), plan)
      : assign('price', field('price_id'), plan);
    const outcome = await previewOrSave(
      visit,
      field,
      { catalogue },
      plan === null ? 'Ignored from now on.' : `Mapped to ${plan}.`,
    );
    if (!outcome.preview && field('event_id')) await replayEvent(visit, field('event_id'));
    return outcome;
  });
}

export async function stopIgnoring(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) =>
    previewOrSave(visit, field, { catalogue: unassign(field('id')) }, 'No longer ignored.'),
  );
}

export async function takeBack(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit) => takeBackCatalogue(visit).then(() => 'You can edit the catalogue here again.'));
}

'use server';

import type { Outcome } from '@/components/actions/outcome';
import { planKeySchema } from '@/lib/billing/catalogue/catalogue';
import { takeBackCatalogue } from '@/lib/billing/rules/change-rules';
import { assign, removePlan, savePlan, unassign } from '@/lib/billing/catalogue/edits';
import { replayEvent } from '@/lib/billing/ingest/replay';
import { parse, Problem } from '@/lib/platform/problem';
import { act, previewOrSave } from '../../act';
import { editedPlanIn, openedPlanIn } from './plan-form';

export async function save(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) =>
    previewOrSave(visit, field, { catalogue: savePlan(openedPlanIn(field), editedPlanIn(form, field)) }, 'Plan saved.'),
  );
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
    if (plan === '') throw new Problem('invalid_request', 'Give the new plan a key.', 'new_plan');
    if (plan !== null) parse(planKeySchema, plan, 'new_plan');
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

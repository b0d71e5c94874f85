import type { Outcome } from '@/components/actions/outcome';
import { changeRules, previewRules } from '@/lib/billing/rules/change-rules';
import type { RulesChange } from '@/lib/billing/rules/proposal';
import { guardAction, type Visit } from '@/lib/admin/auth/guard';
import type { Role } from '@/lib/admin/auth/users';
import { labelImpact } from '@/lib/operations/desk/lists';
import { toProblem } from '@/lib/platform/faults';
import { storable } from '@/lib/platform/text';

export type Fields = (name: string) => string;

export function fieldsOf(form: FormData): Fields {
  return (name) => {
    const value = form.get(name);
    return typeof value === 'string' ? storable(value) : '';
  };
}

/** A string is the message for a success. */
export async function outcomeOf(work: () => Promise<Outcome | string>): Promise<Outcome> {
  try {
    const outcome = await work();
    return typeof outcome === 'string' ? { message: outcome } : outcome;
  } catch (error) {
    return { error: toProblem(error).message };
  }
}

/** Every action goes through here, and gets its scope only once the user's role has been checked. */
export function act(
  role: Role,
  form: FormData,
  work: (visit: Visit, field: Fields) => Promise<Outcome | string>,
): Promise<Outcome> {
  return outcomeOf(async () => work(await guardAction(form.get('environment'), role), fieldsOf(form)));
}

/** A change that affects anyone is shown first, and saved when it comes again confirmed. */
export async function previewOrSave(
  visit: Visit,
  field: Fields,
  change: RulesChange,
  message: string,
): Promise<Outcome> {
  if (!field('confirmed')) {
    const impact = await previewRules(visit.environment, change);
    if (impact.gaining + impact.losing > 0)
      return { preview: { impact: await labelImpact(visit.environment, impact) } };
  }
  await changeRules(visit, change);
  return { message: field('confirmed') ? message : `${message} Nobody’s access changed.` };
}

import { type Plan, wholePlanSchema } from '@/lib/billing/catalogue/catalogue';
import { parseJson } from '@/lib/paddle/event';
import { parse, Problem } from '@/lib/platform/problem';
import type { Fields } from '../../act';

function listIn(text: string, separator: RegExp): string[] {
  return text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** Paddle's ids have one form, so anything else is a name or a slip, which would silently grant nothing. */
function typedIds(text: string): string[] {
  const ids = listIn(text, /[\s,;]/);
  if (ids.every((id) => /^pr[io]_[a-z\d]{26}$/.test(id))) return ids;
  const wrong = ids.filter((id) => !/^pr[io]_[a-z\d]{26}$/.test(id)).join(' ');
  throw new Problem(
    'invalid_request',
    `“${wrong.slice(0, 80).toWellFormed()}” is not a Paddle id. Copy the id from Paddle: it is pri_ or pro_ and 26 more characters.`,
    'other_ids',
  );
}

/** The plan as it was when the dialog opened, or null for a new one. */
export function openedPlanIn(field: Fields): Plan | null {
  return field('opened') ? parse(wholePlanSchema, parseJson(Buffer.from(field('opened')))) : null;
}

export function editedPlanIn(form: FormData, field: Fields): Plan {
  const ids = [...form.getAll('ids').filter((id) => typeof id === 'string'), ...typedIds(field('other_ids'))];
  const isProduct = (id: string): boolean => id.startsWith('pro_');
  const features = listIn(field('features'), /,/);
  if (features.some((feature) => feature.length > 100))
    throw new Problem(
      'invalid_request',
      'A feature may have at most 100 characters. Put commas between them.',
      'features',
    );
  return parse(wholePlanSchema, {
    key: field('key').trim(),
    name: field('name').trim() || null,
    features,
    price_ids: ids.filter((id) => !isProduct(id)),
    product_ids: ids.filter(isProduct),
  });
}

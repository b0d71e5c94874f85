'use server';

import type { Outcome } from '@/components/actions/outcome';
import { acknowledgeFinding } from '@/lib/billing/journal/findings';
import { act } from '../../act';

export async function acknowledge(form: FormData): Promise<Outcome> {
  return act('support', form, (visit, field) =>
    acknowledgeFinding(visit, field('kind'), field('id'), field('note')).then(() => 'Acknowledged.'),
  );
}

'use server';

import type { Outcome } from '@/components/actions/outcome';
import { eraseCustomer } from '@/lib/operations/privacy/erase';
import { act } from '../../../act';

export async function erase(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => eraseCustomer(visit, field('id')).then(() => 'Personal data erased.'));
}

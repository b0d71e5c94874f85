'use server';

import type { Outcome } from '@/components/actions/outcome';
import { createFirstAdmin } from '@/lib/admin/auth/first-admin';
import { fieldsOf, outcomeOf } from '../(admin)/act';

export async function createAdmin(form: FormData): Promise<Outcome> {
  return outcomeOf(async () => {
    const field = fieldsOf(form);
    await createFirstAdmin(field('token'), field('email'), field('password'));
    return {};
  });
}

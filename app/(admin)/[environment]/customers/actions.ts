'use server';

import type { Outcome } from '@/components/actions/outcome';
import { createGrant, revokeGrant } from '@/lib/billing/grants/grants';
import { eraseCustomer } from '@/lib/operations/privacy/erase';
import { act } from '../../act';

export async function grant(form: FormData): Promise<Outcome> {
  return act('support', form, async (visit, field) => {
    const optional = (name: string): string | undefined => field(name) || undefined;
    await createGrant(visit, {
      customer_id: optional('account') ? undefined : optional('customer_id'),
      account: optional('account'),
      resource: field('resource').trim() || undefined,
      plan: field('plan'),
      note: field('note'),
      ends_at: new Date(`${field('last_day')}T23:59:59.999Z`),
    });
    return 'Access granted.';
  });
}

export async function revoke(form: FormData): Promise<Outcome> {
  return act('support', form, (visit, field) => revokeGrant(visit, field('id')).then(() => 'Grant revoked.'));
}

export async function erase(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => eraseCustomer(visit, field('id')).then(() => 'Personal data erased.'));
}

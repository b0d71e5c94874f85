'use server';

import type { Outcome } from '@/components/actions/outcome';
import { createGrant, revokeGrant } from '@/lib/billing/grants/grants';
import { eraseCustomer } from '@/lib/operations/privacy/erase';
import { currentRules } from '@/lib/billing/rules/rules';
import { Problem } from '@/lib/platform/problem';
import { now } from '@/lib/platform/time';
import { act } from '../../act';

export async function grant(form: FormData): Promise<Outcome> {
  return act('support', form, async (visit, field) => {
    const customer = field('customer_id');
    const account = field('account').trim() ? field('account') : undefined;
    const ends_at = new Date(`${field('last_day')}T23:59:59.999Z`);
    if (!account && !customer) throw new Problem('invalid_request', 'Enter the account.', 'account');
    if (!(await currentRules(visit.environment)).mapping.plans.has(field('plan')))
      throw new Problem('invalid_request', 'That plan no longer exists. Reload the page.', 'plan');
    if (!(ends_at > now() && ends_at.getUTCFullYear() < 2200))
      throw new Problem('invalid_request', 'Choose a day from today to the end of 2199.', 'last_day');
    await createGrant(visit, {
      customer_id: account ? undefined : customer,
      account,
      resource: field('resource').trim() || undefined,
      plan: field('plan'),
      note: field('note'),
      ends_at,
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

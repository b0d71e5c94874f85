import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Field, SelectField } from '@/components/ui/field';
import type { Rules } from '@/lib/billing/rules/rules';
import { DAY, fromNow } from '@/lib/platform/time';
import { grant } from '../customers/actions';
import { GrantEnd, IdempotencyKey } from './grant-fields';

interface Props {
  rules: Rules;
  /** With none, the form asks for an account. */
  subject?: { customer_id: string } | { account: string };
  /** The accounts that this customer pays for. */
  accounts?: string[];
}

export function GrantDialog({ rules, subject, accounts = [] }: Props): ReactNode {
  const { plans } = rules.catalogue;
  const day = (days: number): string =>
    fromNow(days * DAY)
      .toISOString()
      .slice(0, 10);
  return (
    <ActionDialog
      label="Grant access"
      title="Grant access"
      lead="Access that Paddle knows nothing about. It can be revoked."
      action={grant}
      values={subject}
    >
      <IdempotencyKey />
      {!subject && (
        <Field
          label="Account"
          name="account"
          hint="Your site’s own id for them. To grant to a Paddle customer, use their page."
          required
        />
      )}
      {accounts.length > 0 && (
        <SelectField
          label="For"
          name="account"
          hint="A site that asks by account sees only grants to that account."
          options={[
            ...[...new Set(accounts)].map((account): [string, string] => [account, `Account ${account}`]),
            ['', 'This Paddle customer'],
          ]}
        />
      )}
      <SelectField
        label="Plan"
        name="plan"
        options={plans.map(({ key, name }) => [key, name])}
        hint={plans.length === 0 && 'There is no plan yet. An admin can add one on the Plans page.'}
        required
      />
      <Field label="Quantity" name="quantity" type="number" min={1} defaultValue={1} required />
      <Field
        label="Resource"
        name="resource"
        hint="Optional: the one listing, workspace or other thing that it is for."
      />
      <GrantEnd today={day(0)} suggested={day(7)} />
      <Field label="Reason" name="note" required />
    </ActionDialog>
  );
}

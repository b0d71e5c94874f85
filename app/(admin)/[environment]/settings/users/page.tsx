import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Badge } from '@/components/ui/badge';
import { LinkButton } from '@/components/ui/button';
import { Card, Row } from '@/components/ui/card';
import { Field, SelectField } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import { listUsers } from '@/lib/admin/auth/users';
import { sentenceCase } from '@/lib/platform/format';
import type { PageProps } from '../../../query';
import { add, changeRole, remove, resetPassword } from './actions';

const ROLES: [string, string][] = [
  ['support', 'Support'],
  ['admin', 'Admin'],
];

export default async function UsersPage(props: PageProps): Promise<ReactNode> {
  const { environment, actor } = await guardPage(props.params, 'admin');
  const password = (
    <Field
      label="Password"
      name="password"
      type="password"
      autoComplete="new-password"
      hint="At least 10 characters. They can change it once signed in."
      required
    />
  );
  const adding = (
    <ActionDialog small tone="primary" label="Add user" title="Add a user" action={add}>
      <Field label="Email" name="email" type="email" required />
      <SelectField label="Role" name="role" options={ROLES} />
      {password}
    </ActionDialog>
  );
  return (
    <Card
      title="Users"
      lead="Admins do everything. Support reads, replays, dismisses, links and grants."
      actions={adding}
      flush
    >
      {(await listUsers()).map(({ email, role }) => (
        <Row
          key={email}
          actions={
            email === actor ? (
              <LinkButton small href={`/${environment}/profile`}>
                Change your password
              </LinkButton>
            ) : (
              <>
                <ActionDialog
                  small
                  label="Change role"
                  title={`Role of ${email}`}
                  action={changeRole}
                  values={{ email }}
                >
                  <SelectField label="Role" name="role" options={ROLES} defaultValue={role} />
                </ActionDialog>
                <ActionDialog
                  small
                  label="Set password"
                  title={`New password for ${email}`}
                  lead="They are signed out everywhere."
                  action={resetPassword}
                  values={{ email }}
                >
                  {password}
                </ActionDialog>
                <ActionDialog
                  small
                  tone="danger"
                  label="Remove"
                  title={`Remove ${email}?`}
                  lead="They are signed out at once."
                  action={remove}
                  values={{ email }}
                />
              </>
            )
          }
        >
          <p className="flex flex-wrap items-center gap-2 font-medium">
            {email}
            <Badge tone={role === 'admin' ? 'info' : 'neutral'}>{sentenceCase(role)}</Badge>
          </p>
        </Row>
      ))}
    </Card>
  );
}

import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { NewUserFields } from '@/components/shell/new-user-fields';
import { Badge } from '@/components/ui/badge';
import { LinkButton } from '@/components/ui/button';
import { Card, Row } from '@/components/ui/card';
import { Field, SelectField } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import { passwordsAreOn, providerName, waysIn } from '@/lib/admin/auth/methods';
import { type ListedUser, listUsers } from '@/lib/admin/auth/users';
import { sentenceCase } from '@/lib/platform/format';
import type { PageProps } from '../../../query';
import { add, changeRole, remove, resetPassword, unmatch } from './actions';

const ROLES: [string, string][] = [
  ['support', 'Support'],
  ['admin', 'Admin'],
];

function UndoMatch({ user: { email, oidc_issuer, oidc_subject } }: { user: ListedUser }): ReactNode {
  return (
    <ActionDialog
      small
      label="Undo match"
      title={`Undo the match of ${email}?`}
      lead="They are signed out everywhere. The next account to sign in with this verified email becomes this user."
      action={unmatch}
      values={{ email }}
    >
      <p>
        The match is with subject <code>{oidc_subject}</code> at {oidc_issuer}.
      </p>
    </ActionDialog>
  );
}

function ColleagueActions({ user: { email, role } }: { user: ListedUser }): ReactNode {
  return (
    <>
      <ActionDialog small label="Change role" title={`Role of ${email}`} action={changeRole} values={{ email }}>
        <SelectField label="Role" name="role" options={ROLES} defaultValue={role} />
      </ActionDialog>
      {passwordsAreOn() && (
        <ActionDialog
          small
          label="Set password"
          title={`New password for ${email}`}
          lead="They are signed out everywhere."
          action={resetPassword}
          values={{ email }}
        >
          <Field
            label="Password"
            name="password"
            type="password"
            autoComplete="new-password"
            hint="At least 10 characters. They can change it once signed in."
            required
          />
        </ActionDialog>
      )}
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
  );
}

export default async function UsersPage(props: PageProps): Promise<ReactNode> {
  const { environment, actor } = await guardPage(props.params, 'admin');
  const adding = (
    <ActionDialog small tone="primary" label="Add user" title="Add a user" action={add}>
      <NewUserFields provider={providerName()} passwords={passwordsAreOn()}>
        <SelectField label="Role" name="role" options={ROLES} />
      </NewUserFields>
    </ActionDialog>
  );
  return (
    <Card
      title="Users"
      lead="Admins do everything. Support reads, replays, dismisses, links and grants."
      actions={adding}
      flush
    >
      {(await listUsers()).map((user) => (
        <Row
          key={user.email}
          actions={
            <>
              {user.oidc_subject !== null && <UndoMatch user={user} />}
              {user.email !== actor && <ColleagueActions user={user} />}
              {user.email === actor && user.has_password && passwordsAreOn() && (
                <LinkButton small href={`/${environment}/profile`}>
                  Change your password
                </LinkButton>
              )}
            </>
          }
        >
          <p className="flex flex-wrap items-center gap-2 font-medium">
            {user.email}
            <Badge tone={user.role === 'admin' ? 'info' : 'neutral'}>{sentenceCase(user.role)}</Badge>
          </p>
          <p className="text-[13px] text-muted">{waysIn(user)}</p>
        </Row>
      ))}
    </Card>
  );
}

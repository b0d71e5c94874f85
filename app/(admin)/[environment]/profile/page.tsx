import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import { Card } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { passwordsAreOn } from '@/lib/admin/auth/methods';
import { listUsers } from '@/lib/admin/auth/users';
import type { PageProps } from '../../query';
import { changePassword } from './actions';

export const metadata: Metadata = { title: 'Your password' };

export default async function ProfilePage(props: PageProps): Promise<ReactNode> {
  const { actor, isAdmin } = await guardPage(props.params);
  const hasPassword = (await listUsers()).some((user) => user.email === actor && user.has_password);
  return (
    <>
      <PageHeader
        title={actor}
        lead={isAdmin ? 'You are an admin.' : 'You are support staff: you can read, replay, dismiss, link and grant.'}
      />
      {passwordsAreOn() && hasPassword ? (
        <Card title="Your password" lead="Changing it signs you out everywhere.">
          <ActionForm action={changePassword} submit="Change password">
            <Field label="Current password" name="current" type="password" autoComplete="current-password" required />
            <Field
              label="New password"
              name="password"
              type="password"
              autoComplete="new-password"
              hint="At least 10 characters."
              required
            />
          </ActionForm>
        </Card>
      ) : (
        <Card
          title="Your password"
          lead={`${passwordsAreOn() ? 'You have no password here.' : 'Passwords are turned off here.'} Your sign-in provider looks after your password and second factor.`}
        />
      )}
    </>
  );
}

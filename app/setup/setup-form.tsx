'use client';

import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import type { Action } from '@/components/actions/outcome';
import { NewUserFields, type SignInMethods } from '@/components/shell/new-user-fields';
import { withPassword, withProvider } from '../sign-in/sign-in-with';
import { createAdmin } from './actions';

const createAndSignIn: Action = async (form) => {
  const created = await createAdmin(form);
  if (created.error) return created;
  if (form.get('password')) return withPassword(form, '/');
  await withProvider('/');
  // The button stays busy until the provider's page has loaded.
  return new Promise(() => undefined);
};

export function SetupForm({ token, ...methods }: SignInMethods & { token: string }): ReactNode {
  return (
    <ActionForm action={createAndSignIn} values={{ token }} submit="Create admin">
      <NewUserFields {...methods} own />
    </ActionForm>
  );
}

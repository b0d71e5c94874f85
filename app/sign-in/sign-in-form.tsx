'use client';

import { signIn } from 'next-auth/react';
import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import type { Action } from '@/components/actions/outcome';
import { Field } from '@/components/ui/field';

/** With `first`, the account is made before it is signed in to. */
export function SignInForm({
  next = '/',
  first,
}: {
  next?: string;
  first?: { create: Action; token: string };
}): ReactNode {
  const submit: Action = async (form) => {
    const created = await first?.create(form);
    if (created?.error) return created;
    const result = await signIn('credentials', {
      email: form.get('email'),
      password: form.get('password'),
      redirect: false,
    });
    if (result?.error === 'CredentialsSignin')
      return { error: 'That email and password do not match.', field: 'password' };
    if (!result?.ok || result.error) return { error: result?.error ?? 'Signing in failed. Try again.' };
    // A new document keeps none of the last user's pages. The button stays busy until it has loaded.
    location.replace(next);
    return new Promise(() => undefined);
  };
  return (
    <ActionForm action={submit} values={{ token: first?.token ?? '' }} submit={first ? 'Create admin' : 'Sign in'}>
      <Field label="Email" name="email" type="email" autoComplete="username" required autoFocus />
      <Field
        label="Password"
        name="password"
        type="password"
        autoComplete={first ? 'new-password' : 'current-password'}
        hint={first && 'At least 10 characters.'}
        required
      />
    </ActionForm>
  );
}

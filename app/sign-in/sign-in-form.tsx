'use client';

import { signIn } from 'next-auth/react';
import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import type { Action } from '@/components/actions/outcome';
import { Field } from '@/components/ui/field';

/** With `first`, the account is made before it is signed in to. */
export function SignInForm({ first }: { first?: { create: Action; token: string } }): ReactNode {
  const submit: Action = async (form) => {
    const created = await first?.create(form);
    if (created?.error) return created;
    const result = await signIn('credentials', {
      email: form.get('email'),
      password: form.get('password'),
      redirect: false,
    });
    if (result?.ok && !result.error) return { redirect: '/' };
    return {
      error:
        result?.error && result.error !== 'CredentialsSignin' ? result.error : 'That email and password do not match.',
    };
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

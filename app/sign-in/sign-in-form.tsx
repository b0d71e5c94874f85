'use client';

import { type ReactNode, useTransition } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import { Button } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import { withLink, withPassword, withProvider } from './sign-in-with';

/** `alone` is false when the provider's button is on the page too, and comes first. */
export function PasswordForm({ next, alone }: { next: string; alone: boolean }): ReactNode {
  return (
    <ActionForm action={(form) => withPassword(form, next)} submit="Sign in" submitTone={alone ? 'primary' : 'plain'}>
      <Field label="Email" name="email" type="email" autoComplete="username" required autoFocus={alone} />
      <Field label="Password" name="password" type="password" autoComplete="current-password" required />
    </ActionForm>
  );
}

export function ProviderButton({ next, afresh }: { next: string; afresh: boolean }): ReactNode {
  const [busy, startTransition] = useTransition();
  return (
    <Button
      tone="primary"
      className="w-full"
      busy={busy}
      onClick={() => startTransition(() => withProvider(next, afresh))}
    >
      {afresh ? 'Try again, or use another account' : 'Continue with single sign-on'}
    </Button>
  );
}

/** The link is spent by a button, so that a chat program's preview of it does not spend it. */
export function LinkForm({ token, next }: { token: string; next: string }): ReactNode {
  return <ActionForm action={() => withLink(token, next)} submit="Sign in" />;
}

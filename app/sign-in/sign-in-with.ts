import { signIn } from 'next-auth/react';
import type { Outcome } from '@/components/actions/outcome';

async function submit(way: string, fields: Record<string, unknown>, next: string, refusal: Outcome): Promise<Outcome> {
  const result = await signIn(way, { ...fields, redirect: false });
  if (result?.error === 'CredentialsSignin') return refusal;
  if (!result?.ok || result.error) return { error: result?.error ?? 'Signing in failed. Try again.' };
  // A new document keeps none of the last user's pages. The button stays busy until it has loaded.
  location.replace(next);
  return new Promise(() => undefined);
}

export function withPassword(form: FormData, next: string): Promise<Outcome> {
  return submit('credentials', { email: form.get('email'), password: form.get('password') }, next, {
    error: 'That email and password do not match.',
    field: 'password',
  });
}

export function withLink(token: string, next: string): Promise<Outcome> {
  return submit('link', { token }, next, { error: 'This link has expired or has been used. Make a new one.' });
}

/**
 * A script leaves for the provider, because the content security policy stops a form from being redirected there.
 * With `afresh`, the provider asks who is signing in, even if it remembers someone.
 */
export async function withProvider(next: string, afresh = false): Promise<void> {
  await signIn('oidc', { callbackUrl: next }, afresh ? { prompt: 'login' } : undefined);
}

import type { Metadata } from 'next';
import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { Doorway } from '@/components/ui/doorway';
import { setupLink } from '@/lib/admin/auth/first-admin';
import { currentUser } from '@/lib/admin/auth/guard';
import { adminPath } from '@/lib/admin/auth/landing';
import { SignInForm } from './sign-in-form';

export const metadata: Metadata = { title: 'Sign in' };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<{ next?: unknown }>;
}): Promise<ReactNode> {
  const next = adminPath((await searchParams).next) ?? '/';
  if (await currentUser()) redirect(next);
  return (
    <Doorway
      title="Sign in"
      lead={
        (await setupLink()) && 'There is no admin yet. Open the one-time link that Oarlock printed when it started.'
      }
    >
      <SignInForm next={next} />
      <p className="mt-5 text-xs text-muted">
        Forgotten your password? An admin can set a new one in Settings, or with{' '}
        <code className="whitespace-nowrap">oarlock user reset-password</code>.
      </p>
    </Doorway>
  );
}

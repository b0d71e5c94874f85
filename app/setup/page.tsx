import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Doorway } from '@/components/ui/doorway';
import { isSetupToken } from '@/lib/admin/auth/first-admin';
import { passwordsAreOn, providerName } from '@/lib/admin/auth/methods';
import { SetupForm } from './setup-form';

export const metadata: Metadata = { title: 'Create the first admin' };

export default async function SetupPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: unknown }>;
}): Promise<ReactNode> {
  const token = String((await searchParams).token);
  if (!(await isSetupToken(token))) {
    return (
      <Doorway
        title="This link is not valid"
        lead="It works once, and only until there is an admin. If there is none yet, copy the whole link from Oarlock’s output."
      >
        <LinkButton href="/sign-in">Sign in</LinkButton>
      </Doorway>
    );
  }
  return (
    <Doorway title="Create the first admin" lead="You can add other admins and support staff afterwards.">
      <SetupForm token={token} provider={providerName()} passwords={passwordsAreOn()} />
    </Doorway>
  );
}

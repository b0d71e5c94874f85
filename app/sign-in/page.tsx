import type { Metadata } from 'next';
import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { Callout } from '@/components/ui/callout';
import { Doorway } from '@/components/ui/doorway';
import { setupLink } from '@/lib/admin/auth/first-admin';
import { currentUser } from '@/lib/admin/auth/guard';
import { adminPath } from '@/lib/admin/auth/landing';
import { passwordsAreOn, providerName } from '@/lib/admin/auth/methods';
import { explainRefusal, isAboutAccount } from '@/lib/admin/auth/refusals';
import { LinkForm, PasswordForm, ProviderButton } from './sign-in-form';

export const metadata: Metadata = { title: 'Sign in' };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<Record<string, unknown>>;
}): Promise<ReactNode> {
  const { next: asked, callbackUrl, error, link } = await searchParams;
  // After a refusal, next-auth gives the page that was asked for as `callbackUrl`.
  const next = adminPath(asked ?? callbackUrl) ?? '/';
  if (typeof link === 'string') {
    return (
      <Doorway title="Sign in with a link" lead="This link was made on the command line, and works once.">
        <LinkForm token={link} next={next} />
      </Doorway>
    );
  }
  if (await currentUser()) redirect(next);
  const provider = providerName();
  const refusal = explainRefusal(error);
  return (
    <Doorway
      title="Sign in"
      lead={
        (await setupLink()) && 'There is no admin yet. Open the one-time link that Oarlock printed when it started.'
      }
    >
      <div className="space-y-5">
        {refusal && (
          <div role="alert">
            <Callout tone="bad">{refusal}</Callout>
          </div>
        )}
        {provider && (
          <div className="space-y-2">
            <ProviderButton next={next} afresh={isAboutAccount(error)} />
            <p className="text-center text-xs text-muted">You sign in at {provider}.</p>
          </div>
        )}
        {passwordsAreOn() && (
          <div className={provider && 'border-t pt-5'}>
            <PasswordForm next={next} alone={!provider} />
            <p className="mt-5 text-xs text-muted">
              Forgotten your password? An admin can set a new one in Settings, or with{' '}
              <code className="whitespace-nowrap">oarlock user reset-password</code>.
            </p>
          </div>
        )}
      </div>
    </Doorway>
  );
}

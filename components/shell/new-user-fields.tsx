import type { ReactNode } from 'react';
import { Field } from '../ui/field';

export interface SignInMethods {
  /** The name of the OpenID Connect provider, if there is one. */
  provider: string | undefined;
  passwords: boolean;
}

/** `own` is for people who are adding themselves. The children go between the email and the password. */
export function NewUserFields({
  provider,
  passwords,
  own = false,
  children,
}: SignInMethods & { own?: boolean; children?: ReactNode }): ReactNode {
  const otherwise = own ? '' : 'They can change it once signed in.';
  return (
    <>
      <Field
        label="Email"
        name="email"
        type="email"
        autoComplete={own ? 'username' : 'off'}
        autoFocus={own}
        hint={provider && `For single sign-on, the address that ${provider} has verified.`}
        required
      />
      {children}
      {passwords && (
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          hint={`At least 10 characters. ${provider ? 'Leave it empty for single sign-on alone.' : otherwise}`}
          required={!provider}
        />
      )}
    </>
  );
}

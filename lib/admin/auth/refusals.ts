/** Only the code travels in the URL, so nobody can put their own words on the sign-in page. */
const SENTENCES = {
  stranger: 'No user here has the email address of that account. Ask an admin to add you, or use another account.',
  unverified: 'Your provider has not confirmed that account’s email address. Verify it there, then try again.',
  taken:
    'The user with that email address is matched to a different account. If yours has been replaced, ask an admin to undo the match.',
  issuer:
    'The provider is not the one that Oarlock expects. Ask an admin to check OIDC_ISSUER; the log has the detail.',
  client:
    'The provider does not accept Oarlock’s credentials. Ask an admin to check OIDC_CLIENT_ID and OIDC_CLIENT_SECRET.',
  fault: 'Oarlock could not record your sign-in. Try again shortly; the log has the detail.',
  // The rest are next-auth's own codes.
  OAuthSignin:
    'Oarlock could not reach your provider. Try again shortly. If it stays down, an admin can get in from the command line.',
  OAuthCallback:
    'That sign-in could not be finished. It may have expired or been used already, or the provider did not answer as it should. Try again.',
  Callback: 'The sign-in was cancelled, or your provider turned it down.',
};

export type Refusal = keyof typeof SENTENCES;

/** An error whose message is for the log, and whose code chooses what the person reads. */
export class Refused extends Error {
  constructor(
    readonly refusal: Refusal,
    detail: string,
  ) {
    super(detail);
  }
}

export function explainRefusal(code: unknown): string | undefined {
  if (typeof code !== 'string') return undefined;
  return Object.hasOwn(SENTENCES, code) ? SENTENCES[code as Refusal] : 'Signing in failed. Try again.';
}

/** True if it was the account that was refused, which the provider would offer again without asking. */
export function isAboutAccount(code: unknown): boolean {
  return code === 'stranger' || code === 'unverified' || code === 'taken';
}

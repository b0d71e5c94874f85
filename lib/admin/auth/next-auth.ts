import { cookies } from 'next/headers';
import type { NextRequest } from 'next/server';
import NextAuth, { type AuthOptions, type CookieOption } from 'next-auth';
import { decode } from 'next-auth/jwt';
import type { Provider } from 'next-auth/providers/index';
import Credentials from 'next-auth/providers/credentials';
import { config } from '../../platform/config';
import { keyFor, sign } from '../../platform/crypto';
import { toProblem } from '../../platform/faults';
import { errorResponse } from '../../platform/http';
import { logFault } from '../../platform/log';
import { messageOf, Problem } from '../../platform/problem';
import { SECOND } from '../../platform/time';
import { passwordsAreOn } from './methods';
import { oidcProvider } from './oidc';
import type { Refusal } from './refusals';
import { checkPassword, endSession, pruneSessions, SESSION_MS, startSession } from './sessions';
import { redeemSignInLink } from './sign-in-link';

const LARGEST_FORM_BYTES = 16 * 1024;

function secret(): string {
  return keyFor('sessions').toString('hex');
}

/**
 * Browsers share cookies between the ports of a host, and from a parent domain. The name is therefore this
 * installation's own, and over HTTPS its prefix stops any other host from setting it.
 */
function cookie(purpose: string): CookieOption {
  const { OARLOCK_URL } = config();
  const secure = OARLOCK_URL.startsWith('https:');
  return {
    name: `${secure ? '__Host-' : ''}oarlock-${sign('cookie names', OARLOCK_URL).slice(0, 8)}.${purpose}`,
    options: { httpOnly: true, sameSite: 'lax', path: '/', secure },
  };
}

/** `signIn` gives a new session's id, or null to refuse. */
function formProvider(id: string, signIn: (field: (name: string) => string) => Promise<string | null>): Provider {
  return Credentials({
    id,
    credentials: {},
    async authorize(given: Record<string, unknown> = {}) {
      try {
        const session = await signIn((name) => String(given[name]));
        return session ? { id: session } : null;
      } catch (error) {
        throw toProblem(error);
      }
    },
  });
}

function providers(onRefusal: (refusal: Refusal) => void): Provider[] {
  const { OIDC_ISSUER } = config();
  const password = formProvider('credentials', async (field) => {
    const user = await checkPassword(field('email'), field('password'));
    return user && startSession(user);
  });
  return [
    ...(passwordsAreOn() ? [password] : []),
    ...(OIDC_ISSUER ? [oidcProvider(OIDC_ISSUER, onRefusal)] : []),
    formProvider('link', (field) => redeemSignInLink(field('token'))),
  ];
}

/** Anyone can cause a sign-in error, so these are logged at a limited rate. An outage is counted apart from them. */
function logError(code: string, detail: Error | { error: Error }): void {
  const what = code === 'SIGNIN_OAUTH_ERROR' ? 'sign-in provider unreachable' : 'sign-in';
  logFault(what, `${code}: ${messageOf('error' in detail ? detail.error : detail)}`);
}

// The cookie holds only a session's id, as its subject. Who that is, and their role, is read at every request.
function options(onFailedSignOut: (error: unknown) => void, onRefusal: (refusal: Refusal) => void): AuthOptions {
  return {
    secret: secret(),
    session: { strategy: 'jwt', maxAge: SESSION_MS / SECOND },
    cookies: {
      sessionToken: cookie('session-token'),
      csrfToken: cookie('csrf-token'),
      callbackUrl: cookie('callback-url'),
      state: cookie('state'),
      nonce: cookie('nonce'),
      pkceCodeVerifier: cookie('pkce'),
    },
    pages: { signIn: '/sign-in', error: '/sign-in' },
    providers: providers(onRefusal),
    events: { signIn: pruneSessions, signOut: ({ token }) => endSession(token.sub ?? '').catch(onFailedSignOut) },
    logger: { error: logError, warn: () => undefined, debug: () => undefined },
  };
}

type Handler = (request: NextRequest, context: unknown) => Promise<Response>;

export async function handleAuth(request: NextRequest, context: unknown): Promise<Response> {
  // next-auth would read a body of any size into memory.
  if (request.headers.has('transfer-encoding') || Number(request.headers.get('content-length')) > LARGEST_FORM_BYTES) {
    return errorResponse(new Problem('too_large', 'A sign-in needs a Content-Length of at most 16 KiB.'));
  }
  // next-auth would report success and drop the cookie, although the session had not ended.
  let failure: Response | undefined;
  let refusal: Refusal | undefined;
  const handler = NextAuth(
    options(
      (error) => (failure = errorResponse(toProblem(error))),
      (reason) => (refusal = reason),
    ),
  ) as Handler;
  const response = await handler(request, context);
  // This route of next-auth's leads to the sign-in page, and adds the page that was asked for.
  if (refusal) response.headers.set('location', `${config().OARLOCK_URL}/api/auth/signin?error=${refusal}`);
  return failure ?? response;
}

export async function currentSessionId(): Promise<string | undefined> {
  const token = (await cookies()).get(cookie('session-token').name)?.value;
  return (await decode({ token, secret: secret() }).catch(() => null))?.sub;
}

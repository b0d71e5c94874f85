import { cookies } from 'next/headers';
import type { NextRequest } from 'next/server';
import NextAuth, { type AuthOptions, type CookieOption } from 'next-auth';
import { decode } from 'next-auth/jwt';
import Credentials from 'next-auth/providers/credentials';
import { config } from '../../platform/config';
import { keyFor, sign } from '../../platform/crypto';
import { toProblem } from '../../platform/faults';
import { errorResponse } from '../../platform/http';
import { logFault } from '../../platform/log';
import { Problem } from '../../platform/problem';
import { SECOND } from '../../platform/time';
import { checkPassword, endSession, SESSION_MS, startSession } from './sessions';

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

// The cookie holds only a session's id, as its subject. Who that is, and their role, is read at every request.
function options(onFailedSignOut: (error: unknown) => void): AuthOptions {
  return {
    secret: secret(),
    session: { strategy: 'jwt', maxAge: SESSION_MS / SECOND },
    cookies: {
      sessionToken: cookie('session-token'),
      csrfToken: cookie('csrf-token'),
      callbackUrl: cookie('callback-url'),
    },
    pages: { signIn: '/sign-in', error: '/sign-in' },
    providers: [
      Credentials({
        credentials: { email: {}, password: {} },
        async authorize(given) {
          try {
            const user = await checkPassword(String(given?.email), String(given?.password));
            const id = user && (await startSession(user));
            return id ? { id } : null;
          } catch (error) {
            throw toProblem(error);
          }
        },
      }),
    ],
    events: { signOut: ({ token }) => endSession(token.sub ?? '').catch(onFailedSignOut) },
    // Anyone can cause a sign-in error, so these are logged at a limited rate.
    logger: { error: (code) => logFault('sign-in', code), warn: () => undefined, debug: () => undefined },
  };
}

type Handler = (request: NextRequest, context: unknown) => Promise<Response>;

export async function handleAuth(request: NextRequest, context: unknown): Promise<Response> {
  // next-auth would read a body of any size into memory.
  if (request.headers.has('transfer-encoding') || Number(request.headers.get('content-length')) > LARGEST_FORM_BYTES) {
    return errorResponse(new Problem('too_large', 'A sign-in needs a Content-Length of at most 16 KiB.'));
  }
  // next-auth would report success and drop the cookie, although the session had not ended.
  let refusal: Response | undefined;
  const handler = NextAuth(options((error) => (refusal = errorResponse(toProblem(error))))) as Handler;
  const response = await handler(request, context);
  return refusal ?? response;
}

export async function currentSessionId(): Promise<string | undefined> {
  const token = (await cookies()).get(cookie('session-token').name)?.value;
  return (await decode({ token, secret: secret() }).catch(() => null))?.sub;
}

import { cookies } from 'next/headers';
import type { NextRequest } from 'next/server';
import NextAuth, { type AuthOptions } from 'next-auth';
import { decode } from 'next-auth/jwt';
import Credentials from 'next-auth/providers/credentials';
import { config } from '../../platform/config';
import { keyFor } from '../../platform/crypto';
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

// The cookie holds only a session's id, as its subject. Who that is, and their role, is read at every request.
function options(): AuthOptions {
  return {
    secret: secret(),
    session: { strategy: 'jwt', maxAge: SESSION_MS / SECOND },
    pages: { signIn: '/sign-in', error: '/sign-in' },
    providers: [
      Credentials({
        credentials: { email: {}, password: {} },
        async authorize(given) {
          try {
            const user = await checkPassword(String(given?.email), String(given?.password));
            return user && { id: await startSession(user) };
          } catch (error) {
            throw toProblem(error);
          }
        },
      }),
    ],
    events: { signOut: ({ token }) => endSession(token.sub ?? '') },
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
  return (NextAuth(options()) as Handler)(request, context);
}

export async function currentSessionId(): Promise<string | undefined> {
  const jar = await cookies();
  const prefix = config().OARLOCK_URL.startsWith('https:') ? '__Secure-' : '';
  const token = jar.get(`${prefix}next-auth.session-token`)?.value;
  return (await decode({ token, secret: secret() }).catch(() => null))?.sub;
}

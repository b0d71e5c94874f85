import { setTimeout as sleep } from 'node:timers/promises';
import { randomToken } from '../../platform/crypto';
import { db } from '../../platform/database';
import { DAY, fromNow, now, SECOND } from '../../platform/time';
import { countAttempt, forgetAttempts } from './attempts';
import { matchesPassword } from './passwords';
import { emailSchema, type User, type VerifiedUser } from './users';

export const SESSION_MS = 14 * DAY;

/** Longer than a hash takes. It grows with each attempt, because guesses sent together are hashed in turn. */
function refusalMs(attempt: number): number {
  return SECOND + (attempt * SECOND) / 2;
}

/**
 * The attempt is counted before it is checked, so that guesses sent together are all counted. An unknown address is
 * not hashed, so guessing at addresses delays nobody. Every refusal is instead held until the same moment, so that
 * timing does not tell who has an account.
 */
export async function checkPassword(givenEmail: string, password: string): Promise<VerifiedUser | null> {
  const email = emailSchema.safeParse(givenEmail).data;
  if (!email) return null;
  const refusal = sleep(refusalMs(await countAttempt(email)), null, { ref: false });
  const user = await db().user.findUnique({ where: { email } });
  if (!user || !(await matchesPassword(password, user.password_hash))) return refusal;
  await forgetAttempts(db(), email);
  return user as VerifiedUser;
}

/** Returns null if the password has changed since it was checked. The row lock orders this against a change. */
export async function startSession({ id, password_hash }: VerifiedUser): Promise<string | null> {
  await db().session.deleteMany({ where: { expires_at: { lt: now() } } });
  const [session] = await db().$queryRaw<{ id: string }[]>`
    INSERT INTO sessions (id, user_id, expires_at)
    SELECT ${randomToken()}, id, ${fromNow(SESSION_MS)} FROM users
    WHERE id = ${id} AND password_hash = ${password_hash} FOR SHARE
    RETURNING id`;
  return session?.id ?? null;
}

export async function endSession(id: string): Promise<void> {
  await db().session.deleteMany({ where: { id } });
}

export async function userOfSession(id: string): Promise<User | null> {
  const [user] = await db().$queryRaw<User[]>`
    SELECT u.id, u.email, u.role, u.created_at FROM sessions s JOIN users u ON u.id = s.user_id
    WHERE s.id = ${id} AND s.expires_at > now()`;
  return user ?? null;
}

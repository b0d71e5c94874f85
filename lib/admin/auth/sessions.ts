import { randomToken, sign } from '../../platform/crypto';
import { db } from '../../platform/database';
import { Problem } from '../../platform/problem';
import { DAY, fromNow, now } from '../../platform/time';
import { matchesPassword } from './passwords';
import { emailSchema, type User } from './users';

export const SESSION_MS = 14 * DAY;
const MOST_ATTEMPTS = 10;

/** Addresses share 65,536 counters, so guessing at addresses cannot grow the table without bound. */
function bucketOf(email: string): number {
  return Buffer.from(sign('sign-in', email), 'base64url').readUInt16BE();
}

/** Counts the attempt before checking it, so that guesses sent together are all counted. */
export async function checkPassword(givenEmail: string, password: string): Promise<User | null> {
  const email = emailSchema.safeParse(givenEmail).data;
  if (!email) return null;
  const bucket = bucketOf(email);
  const [{ attempts }] = await db().$queryRaw<[{ attempts: number }]>`
    INSERT INTO sign_in_attempts AS held (bucket, attempts, since) VALUES (${bucket}, 1, now())
    ON CONFLICT (bucket) DO UPDATE SET
      attempts = CASE WHEN held.since NOT BETWEEN now() - interval '15 minutes' AND now() + interval '1 minute' THEN 1 ELSE held.attempts + 1 END,
      since = CASE WHEN held.since NOT BETWEEN now() - interval '15 minutes' AND now() + interval '1 minute' OR held.attempts < ${MOST_ATTEMPTS} THEN now() ELSE held.since END
    RETURNING attempts`;
  if (attempts > MOST_ATTEMPTS) throw new Problem('forbidden', 'Too many attempts. Try again in 15 minutes.');

  const user = await db().user.findUnique({ where: { email } });
  if (!(await matchesPassword(password, user?.password_hash))) return null;
  await db().signInAttempt.deleteMany({ where: { bucket } });
  return user as User;
}

export async function startSession(user: User): Promise<string> {
  await db().session.deleteMany({ where: { expires_at: { lt: now() } } });
  const { id } = await db().session.create({
    data: { id: randomToken(), user_id: user.id, expires_at: fromNow(SESSION_MS) },
  });
  return id;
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

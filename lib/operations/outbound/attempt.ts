import { Webhook } from 'standardwebhooks';
import { clearFindings, raiseFindings } from '../../billing/journal/findings';
import { decrypt } from '../../platform/crypto';
import { db } from '../../platform/database';
import type { Endpoint, Message } from '../../platform/generated/client';
import { postJson } from '../../platform/post-json';
import { messageOf } from '../../platform/problem';
import { ago, backoff, fromNow, HOUR, MINUTE, now, SECOND } from '../../platform/time';
import { requireSecret } from '../../admin/settings/credentials';

/** From five seconds to six hours apart, these span a little over three days. */
const MOST_ATTEMPTS = 26;
export const LONGEST_WAIT = 6 * HOUR;
const DEAD_AFTER = 10 * MINUTE;

interface Attempted {
  succeeded: boolean;
  result: string;
}

async function post(endpoint: Endpoint, message: Message): Promise<Attempted> {
  const body = JSON.stringify(message.body);
  const sentAt = now();
  const headers = {
    'webhook-id': message.id,
    'webhook-timestamp': String(Math.floor(sentAt.getTime() / SECOND)),
    'webhook-signature': new Webhook(decrypt(endpoint.secret)).sign(message.id, sentAt, body),
  };
  return postJson(endpoint.url, body, headers).then(
    (status) => ({ succeeded: true, result: `Answered ${status}` }),
    (error: unknown) => ({ succeeded: false, result: messageOf(error) }),
  );
}

async function noteHealth({ id, environment, url }: Endpoint, { succeeded, result }: Attempted): Promise<void> {
  if (succeeded) {
    const { count } = await db().endpoint.updateMany({
      where: { id, failing_since: { not: null } },
      data: { failing_since: null },
    });
    if (count === 0) return;
    await clearFindings(db(), environment, ['dead_endpoint'], [id]);
    // The endpoint is back, so the messages it missed are brought forward. One that has failed many times keeps its
    // backoff, because the endpoint may be refusing that message alone.
    await db().message.updateMany({
      where: {
        endpoint_id: id,
        state: 'pending',
        next_attempt_at: { gt: fromNow(MINUTE) },
        failures: { lt: MOST_ATTEMPTS / 2 },
      },
      data: { next_attempt_at: fromNow(MINUTE) },
    });
    return;
  }
  const [row] = await db().$queryRaw<{ since: Date }[]>`
    UPDATE endpoints SET failing_since = least(failing_since, now()) WHERE id = ${id} RETURNING failing_since AS since`;
  if (!row || row.since > ago(DEAD_AFTER)) return;
  await raiseFindings(db(), environment, 'dead_endpoint', [
    { subject_id: id, occurrence: row.since.toISOString(), detail: `${new URL(url).host}: ${result}` },
  ]);
}

/** Sends a message once, and records what happened and what happens next. */
export async function attempt(endpoint: Endpoint, message: Message, { retry } = { retry: true }): Promise<Attempted> {
  await requireSecret();
  const started = performance.now();
  const attempted = await post(endpoint, message);
  const failures = message.failures + (attempted.succeeded ? 0 : 1);
  const again = !attempted.succeeded && retry && failures < MOST_ATTEMPTS;
  const delivered = attempted.succeeded || message.state === 'delivered';
  await db().$executeRaw`
    WITH tried AS (
      UPDATE messages SET state = ${delivered ? 'delivered' : again ? 'pending' : 'failed'}, failures = ${failures},
        next_attempt_at = ${again ? fromNow(backoff(failures, 5 * SECOND, LONGEST_WAIT)) : null}::timestamptz
      WHERE id = ${message.id} RETURNING id)
    INSERT INTO attempts (message_id, succeeded, result, duration_ms)
    SELECT id, ${attempted.succeeded}, ${attempted.result}, ${Math.round(performance.now() - started)} FROM tried`;
  if (retry || attempted.succeeded) await noteHealth(endpoint, attempted);
  return attempted;
}

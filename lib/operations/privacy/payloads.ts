import { redact } from '../../paddle/redact';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Erasure } from '../../platform/generated/client';
import { chunksOf } from '../../platform/page';

const PAYLOADS_A_PAGE = 50;

export interface Payload {
  event_id: string;
  event_type: string;
  body: Uint8Array;
}

/** Payloads that are not yet redacted, a few at a time. */
export async function* payloadPages(environment: Environment, eventIds: string[]): AsyncGenerator<Payload[]> {
  for (const ids of chunksOf(eventIds, PAYLOADS_A_PAGE))
    yield await db().$queryRaw<Payload[]>`
      SELECT event_id, event_type, body FROM events JOIN payloads USING (environment, event_id)
      WHERE environment = ${environment}::environment AND event_id = ANY(${ids}::text[]) AND NOT redacted`;
}

/** The customer's own events, earlier ones about the same things, and unreadable ones that mention them. */
export async function eventIdsOf({ environment, customer_id, email }: Erasure): Promise<string[]> {
  const rows = await db().$queryRaw<{ event_id: string; theirs: boolean }[]>`
    WITH own AS (SELECT entity_id, subscription_id FROM events WHERE environment = ${environment}::environment AND customer_id = ${customer_id})
    SELECT event_id, true AS theirs FROM events WHERE environment = ${environment}::environment
      AND (customer_id = ${customer_id} OR entity_id = ANY(ARRAY(SELECT DISTINCT entity_id FROM own))
        OR subscription_id = ANY(ARRAY(SELECT DISTINCT subscription_id FROM own)))
    UNION ALL
    SELECT event_id, false FROM events
    WHERE environment = ${environment}::environment AND state IN ('invalid', 'dismissed') AND customer_id IS NULL`;
  const ids = new Set(rows.filter(({ theirs }) => theirs).map(({ event_id }) => event_id));
  const unreadable = rows.filter(({ theirs }) => !theirs).map(({ event_id }) => event_id);
  for await (const page of payloadPages(environment, unreadable))
    for (const { event_id, body } of page)
      if ([customer_id, email ?? customer_id].some((text) => Buffer.from(body).includes(text))) ids.add(event_id);
  return [...ids];
}

export async function redactPayloads(environment: Environment, payloads: Payload[]): Promise<void> {
  const rows = payloads.map(({ event_id, body }) => ({ event_id, body: redact(body).toString('base64') }));
  await db().$executeRaw`
    UPDATE payloads SET body = decode(given.body, 'base64'), redacted = true
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS given (event_id text, body text)
    WHERE environment = ${environment}::environment AND payloads.event_id = given.event_id
      AND payloads.event_id = ANY(${rows.map(({ event_id }) => event_id)}::text[])`;
}

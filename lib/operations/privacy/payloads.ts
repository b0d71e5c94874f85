import { redact } from '../../paddle/redact';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { chunksOf } from '../../platform/page';

const PAYLOADS_A_PAGE = 50;

export interface Payload {
  event_id: string;
  body: Uint8Array;
}

/** Payloads that are not yet redacted, a few at a time. */
export async function* payloadPages(environment: Environment, eventIds: string[]): AsyncGenerator<Payload[]> {
  for (const ids of chunksOf(eventIds, PAYLOADS_A_PAGE))
    yield await db().$queryRaw<Payload[]>`
      SELECT event_id, body FROM payloads
      WHERE environment = ${environment}::environment AND event_id = ANY(${ids}::text[]) AND NOT redacted`;
}

/** Unusable events, which have no customer in the journal, whose bytes hold this id or one of these addresses. */
export async function unusableEventsNaming(
  environment: Environment,
  customerId: string,
  addresses: RegExp | null,
): Promise<string[]> {
  const events = await db().event.findMany({
    where: { environment, state: { in: ['invalid', 'dismissed'] }, customer_id: null },
    select: { event_id: true },
  });
  const ids: string[] = [];
  for await (const page of payloadPages(
    environment,
    events.map(({ event_id }) => event_id),
  ))
    for (const { event_id, body } of page) {
      // The letter of an escape such as \n would otherwise read as the start of a longer address.
      const text = Buffer.from(body)
        .toString()
        .replace(/\\([nrt]|u[0-9a-f]{4})/gi, ' ');
      if (text.includes(customerId) || (addresses && text.search(addresses) >= 0)) ids.push(event_id);
    }
  return ids;
}

export async function redactPayloads(environment: Environment, payloads: Payload[]): Promise<void> {
  const rows = payloads.map(({ event_id, body }) => ({ event_id, body: redact(body).toString('base64') }));
  await db().$executeRaw`
    UPDATE payloads SET body = decode(given.body, 'base64'), redacted = true
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS given (event_id text, body text)
    WHERE environment = ${environment}::environment AND payloads.event_id = given.event_id
      AND payloads.event_id = ANY(${rows.map(({ event_id }) => event_id)}::text[])`;
}

import { audit, type Scope } from '../../admin/audit';
import { changesAfter, readHead } from '../../billing/feed/read';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Attempt, Endpoint, Message as MessageRow } from '../../platform/generated/client';
import { newId } from '../../platform/ids';
import { type Page, pageOf } from '../../platform/page';
import { Problem } from '../../platform/problem';
import { rowsOf, sql } from '../../platform/sql';
import { ago, DAY } from '../../platform/time';
import { attempt } from './attempt';

export type Message = MessageRow & { attempts: Attempt[] };

const KEPT_FOR = 30 * DAY;

/** Turns the changes after an endpoint's cursor into its messages. Both move in one statement, so none is lost or doubled. */
export async function writeMessages({ id, environment, cursor }: Endpoint): Promise<void> {
  const head = await readHead(environment);
  const changes = await changesAfter(environment, Number(cursor), 500);
  const rows = changes.map(({ changed_at, ...data }) => ({
    id: newId('msg'),
    body: {
      type: data.grant ? 'grant.changed' : 'subscription.changed',
      timestamp: changed_at,
      data: { environment, ...data },
    },
  }));
  await db().$executeRaw(sql`
    WITH moved AS (UPDATE endpoints SET cursor = ${changes.at(-1)?.version ?? head.version} WHERE id = ${id} AND cursor = ${cursor} RETURNING id)
    INSERT INTO messages (id, endpoint_id, body, next_attempt_at)
    SELECT given.id, moved.id, given.body, now() FROM moved, ${rowsOf('messages', rows)} given`);
}

async function requireEndpoint(environment: Environment, id: string): Promise<Endpoint> {
  const endpoint = await db().endpoint.findFirst({ where: { environment, id } });
  if (!endpoint) throw new Problem('not_found', 'That endpoint has been removed.');
  return endpoint;
}

async function attemptNow(endpoint: Endpoint, message: MessageRow, options?: { retry: boolean }): Promise<string> {
  const { succeeded, result } = await attempt(endpoint, message, options);
  if (!succeeded) throw new Problem('conflict', `The endpoint did not take it: ${result}`);
  return `${result}.`;
}

export async function sendTest({ environment }: Scope, endpointId: string): Promise<string> {
  const endpoint = await requireEndpoint(environment, endpointId);
  const body = { type: 'test', timestamp: new Date().toISOString(), data: { environment } };
  return attemptNow(
    endpoint,
    await db().message.create({ data: { id: newId('msg'), endpoint_id: endpointId, body } }),
    { retry: false },
  );
}

export async function resendMessage(scope: Scope, id: string): Promise<string> {
  const message = await db().message.findFirst({
    where: { id, endpoint: { environment: scope.environment } },
    include: { endpoint: true },
  });
  if (!message) throw new Problem('not_found', 'That message is no longer kept.');
  await audit(db(), scope, 'message.resent', id);
  return attemptNow(message.endpoint, message, { retry: message.state === 'pending' });
}

/** Returns how many will be tried. */
export async function resendUndelivered(scope: Scope, endpointId: string): Promise<number> {
  await requireEndpoint(scope.environment, endpointId);
  const { count } = await db().message.updateMany({
    where: { endpoint_id: endpointId, state: { not: 'delivered' } },
    data: { state: 'pending', failures: 0, next_attempt_at: new Date() },
  });
  await audit(db(), scope, 'endpoint.retried', endpointId);
  return count;
}

export async function listMessages(
  environment: Environment,
  endpointId: string,
  after: string | undefined,
  limit: number,
): Promise<Page<Message>> {
  const rows = await db().message.findMany({
    where: { endpoint_id: endpointId, endpoint: { environment }, id: after ? { lt: after } : undefined },
    include: { attempts: { orderBy: { id: 'desc' } } },
    orderBy: { id: 'desc' },
    take: limit + 1,
  });
  return pageOf(rows, limit, ({ id }) => id);
}

export async function pruneMessages(): Promise<void> {
  await db().$executeRaw`
    DELETE FROM messages WHERE id IN (SELECT id FROM messages WHERE created_at < ${ago(KEPT_FOR)} AND state <> 'pending' LIMIT 20000)`;
}

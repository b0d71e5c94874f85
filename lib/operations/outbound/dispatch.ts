import { db } from '../../platform/database';
import type { Endpoint } from '../../platform/generated/client';
import { logFault } from '../../platform/log';
import { shutdown } from '../../platform/signals';
import { fromNow, SECOND } from '../../platform/time';
import { attempt } from './attempt';
import { writeMessages } from './messages';

const AT_ONCE = 8;
/** Longer than one attempt may take. */
const LEASE_MS = 20 * SECOND;

const draining = new Set<Promise<void>>();

export function endpointsOwed(): Promise<{ id: string }[]> {
  return db().$queryRaw`
    SELECT id FROM endpoints JOIN environments USING (environment)
    WHERE (leased_until IS NULL OR leased_until < now())
      AND (cursor < feed_head OR EXISTS (SELECT FROM messages WHERE endpoint_id = endpoints.id AND next_attempt_at <= now()))`;
}

async function drain(leased: Endpoint): Promise<void> {
  const { id } = leased;
  for (let endpoint: Endpoint | undefined = leased; endpoint && !shutdown().signal.aborted;) {
    await writeMessages(endpoint);
    const due = await db().message.findMany({
      where: { endpoint_id: id, next_attempt_at: { lte: new Date() } },
      orderBy: [{ next_attempt_at: 'asc' }, { id: 'asc' }],
      take: AT_ONCE,
    });
    const attempts = await Promise.all(due.map((message) => attempt(leased, message)));
    // A dead endpoint gets one round at a time, not a stream of refused connections.
    if (!attempts.some(({ succeeded }) => succeeded)) break;
    [endpoint] = await db().endpoint.updateManyAndReturn({ where: { id }, data: { leased_until: fromNow(LEASE_MS) } });
  }
  await db().endpoint.updateMany({ where: { id }, data: { leased_until: null } });
}

/** Starts each endpoint on its own and does not wait, so that a slow one delays nobody else. */
export async function dispatch(): Promise<void> {
  const ids = (await endpointsOwed()).map(({ id }) => id);
  const leased = await db().endpoint.updateManyAndReturn({
    where: { id: { in: ids }, OR: [{ leased_until: null }, { leased_until: { lt: new Date() } }] },
    data: { leased_until: fromNow(LEASE_MS) },
  });
  for (const endpoint of leased) {
    const work: Promise<void> = drain(endpoint)
      .catch((error: unknown) => logFault('webhooks not sent', error))
      .finally(() => void draining.delete(work));
    draining.add(work);
  }
}

export async function dispatched(): Promise<void> {
  await Promise.all(draining);
}

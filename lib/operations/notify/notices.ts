import { db, type Tx } from '../../platform/database';
import type { Notice } from '../../platform/generated/client';
import { newId } from '../../platform/ids';
import { logFault } from '../../platform/log';
import { messageOf } from '../../platform/problem';
import { backoff, fromNow, HOUR, MINUTE } from '../../platform/time';
import { type Channel, send, type Text } from './channels';

/** About two days of trying. */
const MOST_FAILURES = 50;

/** Takes the transaction that decided to tell, so that a crash can neither lose the notice nor decide twice. */
export async function queueNotice(tx: Tx, channels: Channel[], text: Text): Promise<void> {
  await tx.notice.createMany({ data: channels.map((channel) => ({ id: newId('ntc'), channel, ...text })) });
}

export function noticesDue(): Promise<Notice[]> {
  return db().notice.findMany({ where: { next_attempt_at: { lte: new Date() } }, orderBy: { id: 'asc' }, take: 20 });
}

export async function sendNotices(): Promise<void> {
  for (const { id, channel, subject, text, failures } of await noticesDue()) {
    // Putting the next attempt off is also the claim on this one.
    const claimed = await db().notice.updateMany({
      where: { id, failures },
      data: { failures: failures + 1, next_attempt_at: fromNow(backoff(failures + 1, MINUTE, HOUR)) },
    });
    if (claimed.count === 0) continue;
    const error = await send(channel as Channel, { subject, text }).then(() => null, messageOf);
    if (error !== null) logFault(`${channel} notice not sent`, error);
    if (error === null || failures >= MOST_FAILURES) await db().notice.deleteMany({ where: { id } });
    else await db().notice.updateMany({ where: { id }, data: { error } });
  }
}

export async function lastNoticeError(channel: Channel): Promise<string | null> {
  return (
    (await db().notice.findFirst({ where: { channel, error: { not: null } }, orderBy: { id: 'desc' } }))?.error ?? null
  );
}

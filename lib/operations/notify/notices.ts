import { db, type Tx } from '../../platform/database';
import { newId } from '../../platform/ids';
import { isDue, sendJob, wakeWorker } from '../../platform/jobs';
import { messageOf } from '../../platform/problem';
import { sql } from '../../platform/sql';
import { fromNow, HOUR } from '../../platform/time';
import { type Channel, send, type Text } from './channels';

/** pg-boss makes five attempts within half an hour. A notice that is still unsent after an hour gets a new job. */
const RETRIES = { retryLimit: 4, retryDelay: 60, retryBackoff: true, expireInSeconds: 60 };
/** About two days of trying. */
const MOST_FAILURES = 240;

export const NOTICE_OVERDUE = isDue('next_attempt_at', HOUR);

/** Takes the transaction that decided to notify, so that a crash can neither lose the notice nor send it twice. */
export async function queueNotice(tx: Tx, channels: Channel[], text: Text): Promise<void> {
  for (const channel of channels) {
    const { id } = await tx.notice.create({
      data: { id: newId('ntc'), channel, ...text, next_attempt_at: fromNow(HOUR) },
    });
    await sendJob(tx, 'notice', { id }, RETRIES);
  }
}

export async function requeueOverdueNotices(): Promise<void> {
  await db().$transaction(async (tx) => {
    const overdue = await tx.$queryRaw<{ id: string }[]>(sql`
      UPDATE notices SET next_attempt_at = now() + interval '1 hour' WHERE ${NOTICE_OVERDUE} RETURNING id`);
    for (const { id } of overdue) await sendJob(tx, 'notice', { id }, RETRIES);
  });
  wakeWorker();
}

/** Throws if the channel refuses, so that pg-boss retries. */
export async function sendNotice(id: string): Promise<void> {
  const notice = await db().notice.findUnique({ where: { id } });
  if (!notice) return;
  try {
    if (notice.failures < MOST_FAILURES) await send(notice.channel as Channel, notice);
  } catch (error) {
    await db().notice.updateMany({ where: { id }, data: { failures: { increment: 1 }, error: messageOf(error) } });
    throw error;
  }
  await db().notice.deleteMany({ where: { id } });
}

export async function lastNoticeError(channel: Channel): Promise<string | null> {
  return (
    (await db().notice.findFirst({ where: { channel, error: { not: null } }, orderBy: { id: 'desc' } }))?.error ?? null
  );
}

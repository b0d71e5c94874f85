import { raiseFindings } from '../../billing/journal/findings';
import type { Payment } from '../../billing/mirror/payment';
import { selectPayments } from '../../billing/mirror/payment-store';
import { listAll, listPage } from '../../paddle/api';
import { isSimulated } from '../../paddle/event';
import { adjustmentSchema, type PaddleAdjustment, type PaddlePayment, paymentSchema } from '../../paddle/payments';
import { formatMicros, type Micros, microsNow } from '../../paddle/timestamp';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { eachPage, pageOf } from '../../platform/page';
import { type Sql, sql } from '../../platform/sql';
import { DAY } from '../../platform/time';
import { applyPage, applyReads, readOf } from './reads';
import { advance, type Pass } from './report';

/** How far Paddle's transactions have been read. Its times are Paddle's own. */
type Position = {
  /** Everything updated before this has been read. Absent until the whole history has. */
  since?: Micros;
  /** A pass that is under way: when it began, and the last id that it read. */
  pass?: { began: Micros; after: string | null };
};

/** Paddle gives no more transactions to a page. */
const PAYMENTS_A_PAGE = 30;
/** A transaction's `updated_at` has been seen to go backwards, so each pass reads a little of the last one again. */
const OVERLAP: Micros = DAY * 1000;
/** Paddle refuses a whole request over one id that is not in its form. */
const PADDLE_FORM = /^txn_[a-z\d]{26}$/;

const UNKNOWN_DETAIL =
  'It may come from Paddle’s simulator, another Paddle account, or a forged event. Its effect on access stays until a forced resync ends it.';

async function savePosition({ access: { environment }, preview }: Pass, payments_position: Position): Promise<void> {
  if (!preview) await db().environmentSettings.update({ where: { environment }, data: { payments_position } });
}

/**
 * Reads the whole history once, and after that what has been updated. An invoice may be completed weeks after its id
 * was made, so ids alone cannot say what is new.
 */
async function readNewPayments(pass: Pass): Promise<void> {
  const { access, force, report } = pass;
  const saved = await db().environmentSettings.findUniqueOrThrow({
    where: { environment: access.environment },
    select: { payments_position: true },
  });
  const { since, pass: resumed } = (force ? {} : (saved.payments_position ?? {})) as Position;
  const query = { status: 'completed', ...(since && { 'updated_at[GTE]': formatMicros(since - OVERLAP) }) };
  const failedBefore = report.failed?.count;
  let began = resumed?.began;
  for await (const page of listAll(access, 'transactions', query, resumed?.after)) {
    began ??= page.paddleTime;
    await applyPage(pass, paymentSchema, page);
    // The position stays before a row that could not be saved, so that the next run tries it again.
    if (report.failed?.count === failedBefore && !(force && page.hasMore))
      await savePosition(pass, page.hasMore ? { since, pass: { began, after: page.lastId } } : { since: began });
    advance(pass, page);
  }
}

function paymentPages(environment: Environment, condition: Sql): AsyncGenerator<Payment[]> {
  return eachPage(async (after = '') => {
    const rows = await selectPayments(
      db(),
      environment,
      sql`${condition} AND id > ${after} ORDER BY id LIMIT ${PAYMENTS_A_PAGE + 1}`,
    );
    return pageOf(rows, PAYMENTS_A_PAGE, ({ id }) => id);
  });
}

/** A forced resync ends what Paddle does not know. Any other run leaves it, and tells a person. */
async function settleUnknown(pass: Pass, unknown: (PaddlePayment | PaddleAdjustment)[], readAt: Micros): Promise<void> {
  if (pass.force)
    return applyReads(
      pass,
      unknown.map((entity) => readOf(entity, readAt, 'invented')),
    );
  pass.report.differing += unknown.length;
  if (pass.preview) return;
  const findings = unknown.map(({ id }) => ({ subject_id: id, occurrence: 'unknown', detail: UNKNOWN_DETAIL }));
  await raiseFindings(db(), pass.access.environment, 'unknown_to_paddle', findings);
}

/** Paddle's simulator is the only source of its own events, and Paddle's lists never have them. */
function isSimulatedOnly({ event }: Payment['provenance']['marks']): boolean {
  return isSimulated(event?.event_id ?? '');
}

/** Asks by id about the purchases that only an event has spoken of. */
async function confirmPurchases(pass: Pass): Promise<void> {
  const { access } = pass;
  const unconfirmed = sql`id IN (SELECT transaction_id FROM purchases WHERE environment = ${access.environment}::environment)
    AND provenance -> 'marks' ->> 'read' IS NULL AND provenance ->> 'invented' IS NULL`;
  for await (const held of paymentPages(access.environment, unconfirmed)) {
    const payments = held.filter(
      ({ id, provenance }) =>
        !isSimulatedOnly(provenance.marks) && !pass.preview?.payments.get(id)?.provenance.marks.read,
    );
    const ids = payments.map(({ id }) => id).filter((id) => PADDLE_FORM.test(id));
    const page =
      ids.length > 0 ? await listPage(access, 'transactions', { id: ids.join(','), status: 'completed' }) : null;
    if (page) await applyPage(pass, paymentSchema, page);
    const unknown = payments.flatMap(({ id, state }): PaddlePayment[] =>
      state && !page?.rows.some((row) => row.id === id)
        ? [{ kind: 'payment', id, updated_at: null, state, prices: [], custom_data: null }]
        : [],
    );
    await settleUnknown(pass, unknown, page?.readAt ?? microsNow());
  }
}

export async function comparePayments(pass: Pass): Promise<void> {
  pass.report.payments ??= 0;
  await readNewPayments(pass);
  await confirmPurchases(pass);
}

/** Paddle cannot filter adjustments by time, and an old one may have been approved or reversed, so all are read. */
export async function compareAdjustments(pass: Pass): Promise<void> {
  const began = microsNow();
  const listed = new Set<unknown>();
  for await (const page of listAll(pass.access, 'adjustments')) {
    await applyPage(pass, adjustmentSchema, page);
    for (const { id } of page.rows) listed.add(id);
    advance(pass, page);
  }
  for await (const payments of paymentPages(pass.access.environment, sql`adjusted`)) {
    const unknown = payments
      .flatMap(({ adjustments }) => adjustments)
      // One that arrived while the list was being read may be newer than the list.
      .filter(
        ({ id, invented, marks, written_at }) =>
          !listed.has(id) && !invented && !isSimulatedOnly(marks) && written_at * 1000 < began,
      )
      .map(({ id, state }): PaddleAdjustment => ({ kind: 'adjustment', id, updated_at: null, state }));
    await settleUnknown(pass, unknown, began);
  }
}

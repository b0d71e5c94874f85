import type { PaddleCustomer } from '../../paddle/entities';
import { STALE, verdict } from '../journal/states';
import { advanceMarks, heldUpdatedAt, type Mark, NO_MARKS } from '../mirror/ordering';
import { correctionOf, isSameState } from './correction';
import { type Context, type Decision, type Held, wasOvertaken } from './decision';
import type { Read } from './entries';

export function decideCustomerEvent(
  { now }: Context,
  { customer: before }: Held,
  { id, state }: PaddleCustomer,
  mark: Mark,
): Decision {
  const { wins, marks } = advanceMarks(before?.marks ?? NO_MARKS, mark);
  if (before && !wins) return { outcome: 'stale', verdict: STALE, customer: { ...before, marks } };
  const customer = { id, ...state, marks, written_at: now, erased_at: null };
  return { outcome: 'applied', verdict: verdict('applied'), customer };
}

export function decideCustomerRead(
  { now }: Context,
  { customer: before }: Held,
  read: Read,
  { id, state }: PaddleCustomer,
  mark: Mark,
): Decision {
  const overtaken = wasOvertaken(before, read, now);
  const sameMoment = heldUpdatedAt(before?.marks) === mark.updated_at;
  if (before?.erased_at || (overtaken && sameMoment)) return { outcome: 'same' };

  const { wins, marks } = advanceMarks(read.force && !overtaken ? NO_MARKS : (before?.marks ?? NO_MARKS), mark);
  const customer = { id, ...state, marks, written_at: now, erased_at: null };
  if (!before) return { outcome: 'added', customer };

  const was = { email: before.email, name: before.name, status: before.status };
  if (isSameState(was, state))
    return wins && (read.force || !sameMoment) ? { outcome: 'same', customer } : { outcome: 'same' };
  if (!wins) return { outcome: overtaken ? 'same' : 'ahead' };
  return { outcome: 'corrected', customer, correction: correctionOf(read, was, verdict('applied'), now) };
}

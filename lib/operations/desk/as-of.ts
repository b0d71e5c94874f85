import { parseMicros } from '../../paddle/timestamp';
import { now } from '../../platform/time';

/** `at` is null for now, and `note` then says why what was typed is not used. */
export interface AsOf {
  at: Date | null;
  note?: string;
}

/** Reads a day in UTC, with or without a time after a "T". A day alone means the end of that day. */
export function readAsOf(text: string | undefined): AsOf {
  if (!text) return { at: null };
  const micros = parseMicros(text.includes('T') ? `${text}:00Z` : `${text}T23:59:59.999Z`);
  if (micros === null) return { at: null, note: 'That is not a whole date yet, so this is the answer now.' };
  const at = new Date(micros / 1000);
  return at < now() ? { at } : { at: null, note: 'That is not in the past yet, so this is the answer now.' };
}

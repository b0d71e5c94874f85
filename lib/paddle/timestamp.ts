import { now } from '../platform/time';

/** Microseconds since 1970. Exact as a number until the year 2255, and anything that late is refused anyway. */
export type Micros = number;

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt](\d\d:\d\d:\d\d)(?:\.(\d+))?([Zz]|[+-]\d\d:\d\d)$/;
const LATEST_MS = Date.UTC(9999, 11, 31);

/** Paddle writes zero to nine fraction digits, so its timestamps neither sort as text nor fit a Date. */
export function parseMicros(text: unknown): Micros | null {
  const match = typeof text === 'string' ? RFC_3339.exec(text) : null;
  if (!match) return null;
  const [, day = '', time, fraction = '', zone = ''] = match;
  const ms = Date.parse(`${day}T${time}${zone.toUpperCase()}`);
  if (!(ms >= 0 && ms < LATEST_MS)) return null;
  // Date.parse reads 30 February as 2 March.
  if (day.slice(8) > '28' && !new Date(day).toISOString().startsWith(day)) return null;
  return ms * 1000 + Number(fraction.slice(0, 6).padEnd(6, '0'));
}

export function formatMicros(micros: Micros): string {
  const fraction = String(micros % 1_000_000).padStart(6, '0');
  return `${new Date(Math.floor(micros / 1000)).toISOString().slice(0, 19)}.${fraction}Z`;
}

export function microsNow(): Micros {
  return now().getTime() * 1000;
}

import { shared } from './shared';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

interface ClockReading {
  databaseTime: number;
  tick: number;
}

function clock(): { reading?: ClockReading } {
  return shared('clock', () => ({}));
}

/** Takes the database's time from a query that has just returned. The lock and the credentials both bring it. */
export function syncClock(databaseTime: Date): void {
  clock().reading = { databaseTime: databaseTime.getTime(), tick: performance.now() };
}

/**
 * The database's clock, which every instance shares. Stored times are made with it and compared with it, so an
 * instance whose own clock is wrong does no harm. Measure a duration with `performance.now()` instead.
 */
export function now(): Date {
  const { reading } = clock();
  return new Date(reading ? reading.databaseTime + performance.now() - reading.tick : Date.now());
}

export function ago(ms: number): Date {
  return fromNow(-ms);
}

export function fromNow(ms: number): Date {
  return new Date(now().getTime() + ms);
}

/** Doubles from `first` up to `longest`. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(first * 2 ** (failures - 1), longest);
}

import { monotonicFactory } from 'ulid';

const next = monotonicFactory();

/** Shaped like Paddle's ids, and sorting by time as theirs do. */
export function newId(prefix: string): string {
  return `${prefix}_${next().toLowerCase()}`;
}

import type { Outcome } from '@/components/actions/outcome';

/** The first rows of a list that may be too long to send to a browser. */
export interface Shown<Row> {
  count: number;
  rows: Row[];
}

/** The same object with each of its lists shortened. */
export type Shortened<T> = { [Name in keyof T]: T[Name] extends (infer Row)[] ? Shown<Row> : T[Name] };

/** An outcome, with a result that the page shows in a component of its own. */
export type WithResult<T> = Outcome & { result?: T };

const MOST_SHOWN = 500;

export function shortened<T extends object>(whole: T): Shortened<T> {
  return Object.fromEntries(
    Object.entries(whole).map(([name, value]) => [
      name,
      Array.isArray(value) ? { count: value.length, rows: value.slice(0, MOST_SHOWN) } : value,
    ]),
  ) as Shortened<T>;
}

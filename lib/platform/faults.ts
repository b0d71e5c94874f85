import { logFault } from './log';
import { isProblem, messageOf, Problem } from './problem';

interface DatabaseError {
  code?: string;
  cause?: { originalCode?: string };
  meta?: { driverAdapterError?: DatabaseError };
}

function codeOf(error: unknown): string {
  const { code, cause, meta } = (error ?? {}) as DatabaseError;
  return (meta?.driverAdapterError?.cause ?? cause)?.originalCode ?? code ?? '';
}

// SQLSTATE classes for connections, sign-in, conflicts, resources, locks and shutdown; then Prisma's and the system's.
const PASSING_CODE = /^(08|28|3D|40|53|55|57|25P03|25006|P10|P2024|P2028|P2034|P2037|E[A-Z_]+$)/;
const PASSING_MESSAGE =
  /connection (terminated|error)|timeout|timed out|not queryable|reach ?(database|able)|closed|after calling end/i;

export function isLocked(error: unknown): boolean {
  return codeOf(error) === '55P03';
}

export function isUniqueViolation(error: unknown): boolean {
  return ['23505', 'P2002'].includes(codeOf(error));
}

/** True when the database, and not the work asked of it, is at fault: the same work may succeed later. */
export function isUnavailable(error: unknown): boolean {
  if (isProblem(error)) return error.code === 'unavailable';
  const code = codeOf(error);
  return PASSING_CODE.test(code) || (!/^(\d|P0|XX)/.test(code) && PASSING_MESSAGE.test(messageOf(error)));
}

/** What the caller may be told. The detail goes to the log. */
export function toProblem(error: unknown): Problem {
  if (isProblem(error)) return error;
  if (isUnavailable(error)) {
    logFault('database unavailable', error);
    return new Problem('unavailable', 'The database is unreachable or busy. Try again shortly.');
  }
  logFault('unexpected error', error);
  return new Problem('internal', 'Something went wrong on our side. The log has the detail.');
}

/** Stops waiting, though the work itself goes on. */
export function withDeadline<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Problem('unavailable', 'The database is slow. Try again shortly.')), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

import { type Logger, pino } from 'pino';
import { config } from './config';
import { messageOf } from './problem';
import { shared } from './shared';
import { MINUTE } from './time';

/** JSON lines on standard error, which leaves standard output to a command's result. */
export function log(): Logger {
  return shared('log', () =>
    pino(
      {
        level: config().OARLOCK_LOG_LEVEL,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      process.stderr,
    ),
  );
}

/**
 * At most a line a minute for each `what`, so that an outage or a flood cannot fill the disk.
 * The error object is left out because it may hold a query's arguments or a request's headers.
 */
export function logFault(what: string, error: unknown): void {
  const seen = shared('faults', () => new Map<string, { at: number; repeats: number }>());
  const last = seen.get(what);
  if (last && Date.now() - last.at < MINUTE) {
    last.repeats += 1;
    return;
  }
  seen.set(what, { at: Date.now(), repeats: 0 });
  log().error({ error: messageOf(error), repeats: last?.repeats ?? 0 }, what);
}

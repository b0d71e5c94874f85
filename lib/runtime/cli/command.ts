import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import type { Scope } from '../../admin/audit';
import { type Environment, ENVIRONMENTS } from '../../platform/environment';
import { AppError } from '../../platform/errors';
import { shutdown } from '../../platform/signals';
import { type Access, withDatabase } from '../server/database';
import { databaseName } from '../server/presence';

/** The commands are bundled into dist/. */
export const PACKAGE_DIR = fileURLToPath(new URL('..', import.meta.url));
export const ACTOR = 'command line';

export interface InEnvironment {
  environment: Environment;
}

export function environmentOption(): Option {
  return new Option('--environment <environment>', 'required').choices(ENVIRONMENTS).makeOptionMandatory();
}

/** "create" is for the commands that a script may run before the first start. They say so, in case it was not meant. */
export function opened<T>(work: () => Promise<T>, access: Access = 'change'): Promise<T> {
  return withDatabase(
    PACKAGE_DIR,
    (isNew) => {
      if (isNew) remark(`Made a new installation in ${databaseName()}, which held none.`);
      return work();
    },
    access,
  );
}

export function inScope<T>(
  { environment }: InEnvironment,
  work: (scope: Scope) => Promise<T>,
  access?: Access,
): Promise<T> {
  return opened(() => work({ environment, actor: ACTOR }), access);
}

/** Never from an argument, which other users and the shell's history can read. */
export async function readSecret(what: string): Promise<string> {
  const given = process.stdin.isTTY
    ? await (
        await import('@inquirer/password')
      ).default({ message: `${what}:`, mask: true }, { output: process.stderr })
    : (await text(addAbortSignal(shutdown().signal, process.stdin))).replace(/\r?\n$/, '');
  if (!given.trim()) throw new AppError('invalid_request', `${what}: nothing was given on standard input.`);
  return given;
}

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

export function remark(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** One line that rewrites itself on a terminal, and a line a second in a log. */
export function progressLine(): { show: (line: string) => void; clear: () => void } {
  let shownAt = 0;
  const clear = (): void => void (process.stderr.isTTY && process.stderr.write('\r\x1b[K'));
  return {
    clear,
    show(line) {
      if (Date.now() - shownAt < (process.stderr.isTTY ? 50 : 1000)) return;
      shownAt = Date.now();
      clear();
      process.stderr.write(process.stderr.isTTY ? line : `${line}\n`);
    },
  };
}

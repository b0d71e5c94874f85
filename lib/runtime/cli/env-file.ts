import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { setVariables } from '../../platform/config';

/**
 * Adds what the real environment does not set. A folder of that name, as Python's tools make, is passed over.
 * Node 20's own parser loses the setting that follows a line of spaces or an indented comment.
 */
export function loadEnvFile(): void {
  if (statSync('.env', { throwIfNoEntry: false })?.isDirectory() !== false) return;
  const settings = Object.entries(parse(readFileSync('.env')));
  setVariables(Object.fromEntries(settings.filter(([name]) => !(name in process.env))));
}

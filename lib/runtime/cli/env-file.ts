import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { addVariables } from '../../platform/config';

/**
 * A folder of that name, as Python's tools make, is passed over. Node 20's own parser would lose the setting that
 * follows a line of spaces or an indented comment.
 */
export function loadEnvFile(): void {
  if (statSync('.env', { throwIfNoEntry: false })?.isDirectory() === false) addVariables(parse(readFileSync('.env')));
}

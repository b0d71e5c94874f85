import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** A program's path, if it is installed. Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH. */
export function findProgram(name) {
  return [...process.env.PATH.split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);
}

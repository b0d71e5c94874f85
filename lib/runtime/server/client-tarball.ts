import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import client from '../../../client/package.json';
import { shared } from '../../platform/shared';

/** As `npm pack` names it. The build leaves it in dist/. */
export const CLIENT_TARBALL = `${client.name}-${client.version}.tgz`;

/** The launcher sets it, because a route's bundle cannot tell where Oarlock is installed. */
export function installation(): { packageDir: string } {
  return shared('installation folder', () => ({ packageDir: '' }));
}

export function readClientTarball(): Promise<Uint8Array<ArrayBuffer>> {
  return readFile(join(installation().packageDir, 'dist', CLIENT_TARBALL));
}

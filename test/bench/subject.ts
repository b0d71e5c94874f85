import { newInstallation } from '../support/instance';
import { createDatabase } from '../support/postgres';
import { seller } from './requests';

export const ENDPOINT = '/paddle/webhook/production';

/** Oarlock, connected and running, with its background work. With no `postgresUrl` it is on the embedded database. */
export async function startOarlock(postgresUrl, options?) {
  const databaseUrl = postgresUrl && (await createDatabase(postgresUrl));
  const oarlock = await (await newInstallation({ DATABASE_URL: databaseUrl }, options)).connect();
  const server = await oarlock.start();
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  return Object.assign(oarlock, { server, databaseUrl, port: Number(oarlock.env.PORT) });
}

import { startStandIn } from '../../lib/simulator/stand-in/api';
import { postgresBinaries, startPostgres } from './postgres';

export default async function setup() {
  // So that no test can reach Paddle, even one that starts no stand-in of its own.
  const standIn = await startStandIn();
  process.env.PADDLE_API_URL = standIn.url;
  const postgres = postgresBinaries() && (await startPostgres());
  process.env.TEST_POSTGRES_URL = postgres ? postgres.url : '';
  if (!postgres) console.log('PostgreSQL is not installed, so the tests run on PGlite.');
  return async () => {
    standIn.stop();
    if (postgres) await postgres.stop();
  };
}

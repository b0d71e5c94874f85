import { onTestFinished } from 'vitest';
import { startStandIn } from '@/lib/simulator/stand-in/api';
import { newInstallation } from './instance';
import { createDatabase } from './postgres';
import { PADDLE_KEY } from './seller';

export const NO_POSTGRES = !process.env.TEST_POSTGRES_URL;

/** For one test: on PostgreSQL where there is one, unless `embedded`. */
export async function installed({ embedded = NO_POSTGRES, ...settings } = {}) {
  const installation = await newInstallation({
    ...(embedded ? {} : { DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL) }),
    ...settings,
  });
  onTestFinished(installation.remove);
  return installation;
}

/** The same, connected to a stand-in for this account at Paddle. */
export async function connectedTo(paddle, settings = {}) {
  const standIn = await startStandIn();
  onTestFinished(standIn.stop);
  standIn.accounts.set(PADDLE_KEY, paddle);
  const oarlock = await (await installed({ PADDLE_API_URL: standIn.url, ...settings })).connect();
  await oarlock.must('paddle-key set --environment production', PADDLE_KEY);
  return { oarlock, standIn };
}

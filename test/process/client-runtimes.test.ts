import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startStandIn } from '@/lib/simulator/stand-in/api';
import { CASES, runCase } from '../client/cases';
import { startStage } from '../client/stage';
import { startWorkerd } from '../client/workerd';
import { newInstallation } from '../support/instance';
import { createDatabase } from '../support/postgres';
import { newSeller, PADDLE_KEY } from '../support/seller';

let standIn, oarlock, keys, stage, workerd;

beforeAll(async () => {
  const seller = newSeller();
  standIn = await startStandIn();
  standIn.accounts.set(PADDLE_KEY, seller.paddle);
  const postgres = process.env.TEST_POSTGRES_URL;
  oarlock = await newInstallation({
    PADDLE_API_URL: standIn.url,
    DATABASE_URL: postgres && (await createDatabase(postgres)),
  });
  await oarlock.connect();
  await oarlock.must('paddle-key set --environment production', PADDLE_KEY);
  const sandbox = await oarlock.must('key create --environment sandbox --scope site --name Test');
  keys = { production: oarlock.key, sandbox };
  await oarlock.start();
  await oarlock.api('/catalogue', 'PUT', seller.catalogue);
  stage = await startStage(oarlock, seller);
  workerd = await startWorkerd(oarlock.folder, stage.url);
});

afterAll(async () => {
  for (const started of [workerd, stage, standIn]) started?.stop();
  await oarlock.remove();
});

describe.each(['Node', 'workerd'])('on %s, the client', (runtime) => {
  it.each(Object.keys(CASES))('%s', async (name) => {
    stage.mend();
    const run = runtime === 'Node' ? runCase : workerd.runCase;
    expect(await run(name, { url: stage.url, keys, account: `${runtime} ${name}` })).toEqual(CASES[name].expected);
  });
});

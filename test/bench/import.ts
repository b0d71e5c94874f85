import { startStandIn } from '../../lib/simulator/stand-in/api';
import { newInstallation } from '../support/instance';
import { createDatabase } from '../support/postgres';
import { newSeller, PADDLE_KEY } from '../support/seller';
import { peakMb, table, whole } from './figures';

export async function importing(postgresUrl) {
  const rows = [['Subscriptions', 'Heap', 'Requests for them', 'Seconds', 'Peak memory, MB']];
  // Left to itself, V8 lets garbage grow with the length of a run. The cap shows what is really needed.
  for (const [count, heapMb] of [[5000], [50_000], [5000, 96], [50_000, 96]]) {
    const { paddle, listing, tick } = newSeller();
    for (let made = 0; made < count; made += 1)
      paddle.purchase(tick(10), paddle.newId('ctm', tick(0)), listing, { trialDays: 14 });
    paddle.events.length = 0;
    const standIn = await startStandIn();
    standIn.accounts.set(PADDLE_KEY, paddle);
    const oarlock = await newInstallation(
      {
        DATABASE_URL: await createDatabase(postgresUrl),
        PADDLE_API_URL: standIn.url,
      },
      { nodeFlags: heapMb ? [`--max-old-space-size=${heapMb}`] : [] },
    );
    await oarlock.must('paddle-key set --environment production', PADDLE_KEY);

    const [started, run] = [performance.now(), oarlock.launch(['reconcile', '--environment', 'production'], '')];
    let memory;
    standIn.intercept = () => void (memory = peakMb(run.pid));
    const { stdout, stderr } = await run.ended;
    if (!stdout.includes(`added ${whole(count)}`)) throw new Error(stderr);
    rows.push([
      whole(count),
      heapMb ? `Capped at ${heapMb} MB` : 'Node’s default',
      standIn.requests.filter(({ pathname }) => pathname === '/subscriptions').length,
      ((performance.now() - started) / 1000).toFixed(1),
      whole(memory),
    ]);
    standIn.stop();
    await oarlock.remove();
  }
  table('The import, from a stand-in that allows 240 requests a minute', rows);
}

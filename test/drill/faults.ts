import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export function faultsFor({ oarlock, instances, postgres, databaseUrl, proxy, sender }) {
  async function kill(instance) {
    const { process } = instance;
    instance.process = null;
    await process.stop('SIGKILL');
    await instance.start();
  }
  return {
    'kill -9 the first instance': () => kill(instances[0]),
    async 'crash the database'() {
      await postgres.crash();
      await sleep(1500);
      await postgres.start();
    },
    'kill -9 the second instance': () => kill(instances[1]),
    async 'freeze every connection'() {
      proxy.freeze();
      await sleep(6000);
      proxy.thaw();
    },
    async 'exhaust the pools'() {
      const blocker = new pg.Client(databaseUrl);
      await blocker.connect();
      await blocker.query('BEGIN; LOCK TABLE events');
      const until = Date.now() + 6000;
      // Each of these waits on the lock, holding a connection.
      await Promise.all(
        instances.flatMap(({ origin }) =>
          Array.from({ length: 12 }, async () => {
            while (Date.now() < until)
              await fetch(`${origin}/api/v1/events`, { headers: { authorization: `Bearer ${oarlock.key}` } }).then(
                (response) => response.text(),
              );
          }),
        ),
      );
      await blocker.end();
    },
    async 'swap the secret'() {
      // Paddle's side changes first, so that deliveries meet the gap however long the commands take.
      sender.secret = 'pdl_ntfset_the_replacement';
      await oarlock.must('destination add --environment production --name Replacement', sender.secret);
      await oarlock.must('destination revoke --environment production --name Paddle');
    },
    'kill -9 both instances': () => Promise.all(instances.map(kill)),
  };
}

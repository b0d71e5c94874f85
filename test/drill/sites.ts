import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Oarlock } from '../../client/src/index.ts';
import { Oarlock as ReleasedOarlock } from '../fixtures/0.1.0/client.js';

const CATCHES_UP_WITHIN_MS = 30_000;

const NEWER_FIELDS = ['kind', 'purchases', 'limits'];

/** The released client sees a purchase as a grant, so only its `entitled` can be compared where there may be one. */
const asReleased = (answer, { subscription_id }) =>
  subscription_id
    ? JSON.parse(JSON.stringify(answer), (key, value) => (NEWER_FIELDS.includes(key) ? undefined : value))
    : answer.entitled;

/** A site whose replica follows the feed from start to end, and which also keeps a saved state from before the rewind. */
async function startSite(client, comparable) {
  const heard = { versions: [], resets: 0 };
  const onReset = () => (heard.resets += 1);
  const following = client.replica({ onChange: ({ version }) => heard.versions.push(version), onReset });
  const saved = client.replica({ onReset });
  await following.start();

  return {
    heard,
    stop: () => following.stop(),

    async save() {
      while (await following.sync().catch(() => 'failed')) await sleep(100);
      saved.load(following.save());
    },

    /** How many answers differ from the server's. The following replica is given time, but no help. */
    async differences(questions, answers) {
      const wrongIn = (replica) =>
        questions.filter(
          (question, index) =>
            !isDeepStrictEqual(comparable(replica.check(question), question), comparable(answers[index], question)),
        ).length;
      await saved.sync();
      const deadline = performance.now() + CATCHES_UP_WITHIN_MS;
      while ((wrongIn(following) > 0 || heard.resets < 2) && performance.now() < deadline) await sleep(500);
      return wrongIn(following) + wrongIn(saved);
    },
  };
}

export async function startSites(options) {
  return {
    current: await startSite(new Oarlock(options), (answer) => answer),
    released: await startSite(new ReleasedOarlock(options), asReleased),
  };
}

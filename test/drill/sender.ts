import { setTimeout as sleep } from 'node:timers/promises';
import { deliver } from '../../lib/simulator/stand-in/deliver';
import { pick } from '../../lib/simulator/stand-in/random';

const AT_ONCE = 32;
const GIVES_UP_AFTER_MS = 5 * 60_000;

/** Sends as Paddle does: to whichever instance, signed afresh, five seconds to answer, and again until it hears 200. */
export function newSender(queue, instances, random, secret) {
  const sender = {
    secret,
    acknowledged: [],
    statuses: {},
    late: 0,
    slowestMs: 0,
    allowed: 0,
    /** Forgets what was acknowledged from this place on, and sends it again, as from Paddle's list of events. */
    resendFrom: (place) => again.push(...sender.acknowledged.splice(place).map(({ event }) => event)),
    run: () => Promise.all(Array.from({ length: AT_ONCE }, work)),
  };
  const again = [];
  let next = 0;

  async function attempt(event) {
    const instance = pick(random, instances);
    const [process, started] = [instance.process, performance.now()];
    const answer = await deliver(instance.url, sender.secret, JSON.stringify(event)).catch((error) => ({
      status: error.name === 'TimeoutError' ? 'timeout' : 'no connection',
    }));
    sender.statuses[answer.status] = (sender.statuses[answer.status] ?? 0) + 1;
    if (process && instance.process === process) {
      sender.slowestMs = Math.max(sender.slowestMs, performance.now() - started);
      if (typeof answer.status !== 'number') sender.late += 1;
    }
    return answer;
  }

  async function work() {
    while (next < queue.length || again.length > 0) {
      // The drill lets traffic out a stretch at a time, so that every fault meets some, however quick the machine.
      if (next >= sender.allowed && again.length === 0) {
        await sleep(10);
        continue;
      }
      const event = again.shift() ?? queue[next++];
      const deadline = Date.now() + GIVES_UP_AFTER_MS;
      let answer = await attempt(event);
      while (answer.status !== 200) {
        if (Date.now() > deadline) throw new Error(`${event.event_id} was never acknowledged.`);
        await sleep(50 + 200 * random());
        answer = await attempt(event);
      }
      sender.acknowledged.push({ event, outcome: answer.outcome });
    }
  }
  return sender;
}

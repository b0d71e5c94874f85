import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { signatureHeader } from '../../lib/paddle/signature';
import { pick } from '../../lib/simulator/stand-in/random';

const ANSWER_WITHIN_MS = 5000;
const GIVES_UP_AFTER_MS = 5 * 60_000;

const agent = new Agent();

/** Not `fetch`, which would take a large share of the processors from the instances. */
async function deliver(origin, secret, body) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ANSWER_WITHIN_MS);
  try {
    const answer = await agent.request({
      origin,
      path: '/paddle/webhook/production',
      method: 'POST',
      headers: { 'content-type': 'application/json', 'paddle-signature': signatureHeader(secret, body) },
      body,
      signal: timeout.signal,
    });
    const text = await answer.body.text();
    return { status: answer.statusCode, outcome: answer.statusCode === 200 ? JSON.parse(text).outcome : undefined };
  } catch {
    return { status: timeout.signal.aborted ? 'timeout' : 'no connection' };
  } finally {
    clearTimeout(timer);
  }
}

/** Sends as Paddle does: to whichever instance, signed afresh, five seconds to answer, and again until it hears 200. */
export function newSender(queue, instances, random, { secret, atOnce }) {
  const sender = {
    secret,
    acknowledged: [],
    statuses: {},
    late: 0,
    slowestMs: 0,
    allowed: 0,
    /** Forgets what was acknowledged from this place on, and sends it again, as from Paddle's list of events. */
    resendFrom: (place) => sender.acknowledged.splice(place).forEach(({ event }) => again.push(event)),
    run: () => Promise.all(Array.from({ length: atOnce }, work)),
  };
  const again = [];
  let next = 0;

  async function attempt(event) {
    const instance = pick(random, instances);
    const [process, started] = [instance.process, performance.now()];
    const answer = await deliver(instance.origin, sender.secret, event.body);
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

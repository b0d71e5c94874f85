import type { Server, ServerResponse } from 'node:http';
import { WAITED_HEADER } from '../../platform/http';
import { SECOND } from '../../platform/time';

const EACH_TURN = 16;
const MOST_WAITING = 500;
const LONGEST_WAIT_MS = SECOND;

/** Node accepts one connection a turn, so unless turns are short a crowd waits unseen, and too long, in the kernel. */
const ACCEPTING_FOR_MS = 20;

/** Refused at once, senders who retry at once would leave no time for anything else. */
const REFUSE_AFTER_MS = 500;

const OVERLOADED = JSON.stringify({
  error: { code: 'unavailable', message: 'Oarlock is overloaded. Try again shortly.' },
});

function turnAway(response: ServerResponse): void {
  response
    .writeHead(503, { 'content-type': 'application/json', 'content-length': OVERLOADED.length, 'retry-after': '5' })
    .end(OVERLOADED);
}

/**
 * Hands deliveries to Next a few in each turn of the event loop. Otherwise a crowd makes every turn long, and a
 * transaction, which needs several, starves. Those that cannot be reached soon are refused before they cost anything.
 */
export function admission(server: Server): (response: ServerResponse, answer: () => void) => void {
  const waiting: { response: ServerResponse; answer: () => void; since: number }[] = [];
  let connecting = false;
  let pausedAt: number | null = null;
  server.on('connection', () => (connecting = true));

  function givesWay(): boolean {
    const now = performance.now();
    pausedAt = connecting && now - (pausedAt ?? now) < ACCEPTING_FOR_MS ? (pausedAt ?? now) : null;
    connecting = false;
    return pausedAt !== null;
  }

  function admitSome(): void {
    for (const { response, answer, since } of waiting.splice(0, givesWay() ? 0 : EACH_TURN)) {
      const waited = Math.round(performance.now() - since);
      response.req.headers[WAITED_HEADER] = String(waited);
      if (waited > LONGEST_WAIT_MS) turnAway(response);
      else answer();
    }
    if (waiting.length > 0) setImmediate(admitSome);
  }

  return (response, answer) => {
    if (waiting.length >= MOST_WAITING) {
      response.req.resume();
      setTimeout(turnAway, REFUSE_AFTER_MS, response);
    } else if (waiting.push({ response, answer, since: performance.now() }) === 1) setImmediate(admitSome);
  };
}

import type { ServerResponse } from 'node:http';
import { WAITED_HEADER } from '../platform/http';
import { SECOND } from '../platform/time';

const EACH_TURN = 16;
const MOST_WAITING = 500;
const LONGEST_WAIT_MS = SECOND;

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
export function admission(): (response: ServerResponse, answer: () => void) => void {
  const waiting: { response: ServerResponse; answer: () => void; since: number }[] = [];

  function admitSome(): void {
    for (const { response, answer, since } of waiting.splice(0, EACH_TURN)) {
      const waited = Math.round(performance.now() - since);
      response.req.headers[WAITED_HEADER] = String(waited);
      if (waited > LONGEST_WAIT_MS) turnAway(response);
      else answer();
    }
    if (waiting.length > 0) setImmediate(admitSome);
  }

  return (response, answer) => {
    if (waiting.length >= MOST_WAITING) turnAway(response);
    else if (waiting.push({ response, answer, since: performance.now() }) === 1) setImmediate(admitSome);
  };
}

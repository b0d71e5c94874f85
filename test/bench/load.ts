import { connect } from 'node:net';

/**
 * Keeps `connections` requests in flight on loopback for `seconds`. It speaks just enough HTTP to leave the
 * processors to the servers, which share them with it.
 */
export async function load(port, connections, seconds, nextRequest) {
  const started = performance.now();
  const until = started + seconds * 1000;
  const times = [];
  const statuses = {};
  const slowest = {};

  const lane = () =>
    new Promise((done) => {
      const socket = connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
      let [received, sentAt, finished] = ['', 0, false];
      function send() {
        finished = performance.now() >= until;
        if (finished) return socket.destroy();
        [received, sentAt] = ['', performance.now()];
        socket.write(nextRequest());
      }
      socket
        .on('connect', send)
        .on('error', () => undefined)
        .on('close', () => {
          if (!finished) statuses.dropped = (statuses.dropped ?? 0) + 1;
          done(performance.now() < until && lane());
        })
        .on('data', (data) => {
          received += data;
          const head = received.indexOf('\r\n\r\n');
          const length = /content-length: (\d+)/i.exec(received.slice(0, head))?.[1];
          if (head < 0 || (length ? received.length < head + 4 + Number(length) : !received.endsWith('\r\n0\r\n\r\n')))
            return;
          const [status, ms] = [received.slice(9, 12), performance.now() - sentAt];
          statuses[status] = (statuses[status] ?? 0) + 1;
          slowest[status] = Math.max(slowest[status] ?? 0, ms);
          times.push(ms);
          finished = /^connection: close/im.test(received.slice(0, head));
          if (finished) socket.destroy();
          else send();
        });
    });
  await Promise.all(Array.from({ length: connections }, lane));
  times.sort((a, b) => a - b);
  return {
    perSecond: ((statuses[200] ?? 0) * 1000) / (performance.now() - started),
    statuses,
    slowest,
    medianMs: times[times.length >> 1],
    p99Ms: times[Math.floor(times.length * 0.99)],
    maxMs: times.at(-1),
  };
}

/** The same, where anything but a 200 would make the figure a lie. */
export async function cleanLoad(...given) {
  const result = await load(...given);
  if (Object.keys(result.statuses).join() !== '200')
    throw new Error(`Not every answer was a 200: ${JSON.stringify(result.statuses)}`);
  return result;
}

const WARMS_WITHIN_MS = 180_000;

/**
 * Sends until `count` requests have had a 200. A count, not a time, so that a slower server's code gets as warm as a
 * faster one's. Refusals are let pass, since a cold server may take longer to start than a signature lasts.
 */
export async function warmUp(port, connections, count, nextRequest) {
  const deadline = performance.now() + WARMS_WITHIN_MS;
  for (let answered = 0; answered < count;) {
    const { statuses } = await load(port, connections, 0.5, nextRequest);
    answered += statuses[200] ?? 0;
    if (performance.now() > deadline) throw new Error(`The warm-up did not end: ${JSON.stringify(statuses)}`);
  }
}

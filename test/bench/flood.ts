import { query } from '../support/postgres';
import { peakMb, table, whole } from './figures';
import { load } from './load';
import { paddleEvents, post } from './requests';
import { ENDPOINT, startOarlock } from './subject';

const HEAP_MB = 128;

export async function flood(postgresUrl, { seconds }) {
  const oarlock = await startOarlock(postgresUrl, { nodeFlags: [`--max-old-space-size=${HEAP_MB}`] });
  const forged = `paddle-signature: ts=1;h1=${'0'.repeat(64)}`;
  const chunk = `100000\r\n${'x'.repeat(2 ** 20)}\r\n`;
  const floods = {
    Unsigned: post(ENDPOINT, 'accept: */*', 'x'.repeat(2000)),
    'Wrongly signed, 1 MB': post(ENDPOINT, forged, 'x'.repeat(1e6)),
    '3 MiB, declared': post(ENDPOINT, forged, 'x'.repeat(3 * 2 ** 20)),
    '3 MiB, chunked': `POST ${ENDPOINT} HTTP/1.1\r\nhost: localhost\r\n${forged}\r\ntransfer-encoding: chunked\r\n\r\n${chunk.repeat(3)}0\r\n\r\n`,
  };
  const real = paddleEvents(ENDPOINT);
  const counts = ({ statuses }) =>
    Object.entries(statuses)
      .map(([status, count]) => `${whole(count)} × ${status}`)
      .join(', ');
  const rows = [
    [
      'Flood, 64 connections',
      'Its answers',
      'Real deliveries, connected before it',
      'Connected just after it',
      'Peak memory, MB',
      'Rejection rows',
      'Log bytes',
    ],
  ];
  for (const [name, text] of [...Object.entries(floods), ...Object.entries(floods)]) {
    const request = Buffer.from(text);
    // Node accepts one connection in each turn of its event loop, so the place in the queue matters.
    const [before, bad, after] = await Promise.all([
      load(oarlock.port, 1, seconds, real),
      load(oarlock.port, 64, seconds, () => request),
      load(oarlock.port, 1, seconds, real),
    ]);
    const kept = await query(oarlock.databaseUrl, 'SELECT FROM rejections');
    rows.push([
      name,
      counts(bad),
      ...[before, after].map((good) => `${counts(good)}, slowest ${whole(good.maxMs)} ms`),
      whole(peakMb(oarlock.server.pid)),
      kept.length,
      oarlock.server.stderr.length,
    ]);
  }
  table(`Floods, twice over, with the heap capped at ${HEAP_MB} MB`, rows);
  await oarlock.remove();
}

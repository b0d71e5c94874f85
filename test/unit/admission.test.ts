import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { admission } from '@/lib/runtime/server/admission';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

const turn = () => new Promise(setImmediate);

function crowd(size) {
  const server = new EventEmitter();
  const admit = admission(server);
  const [admitted, refused] = [[], []];
  for (let place = 0; place < size; place += 1) {
    const response = {
      req: { headers: {}, resume() {} },
      writeHead: (status) => ({ end: () => refused.push(status) }),
    };
    admit(response, () => admitted.push(place));
  }
  return { server, admitted, refused };
}

it('admits in order, a few in each turn, and refuses what does not fit after a pause', async () => {
  const { admitted, refused } = crowd(520);
  await turn();
  expect([admitted.length, refused.length]).toEqual([16, 0]);
  vi.advanceTimersByTime(500);
  expect(refused).toEqual(Array(20).fill(503));
  while (admitted.length < 500) await turn();
  expect(admitted).toEqual([...Array(500).keys()]);
});

it('refuses those that have waited over a second', async () => {
  const { admitted, refused } = crowd(20);
  await turn();
  vi.advanceTimersByTime(1001);
  await turn();
  expect([admitted.length, refused]).toEqual([16, Array(4).fill(503)]);
});

it('gives way to new connections, but not for long', async () => {
  const { server, admitted } = crowd(1);
  const seen = [];
  for (let step = 0; step < 3; step += 1) {
    server.emit('connection');
    await turn();
    seen.push(admitted.length);
    vi.advanceTimersByTime(10);
  }
  expect(seen).toEqual([0, 0, 1]);
});

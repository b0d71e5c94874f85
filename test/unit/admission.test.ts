import { expect, it } from 'vitest';
import { admission } from '@/lib/server/admission';

it('refuses at once what does not fit, and admits the rest in order, a few in each turn', async () => {
  const admit = admission();
  const [admitted, refused] = [[], []];
  for (let place = 0; place < 520; place += 1) {
    const response = { req: { headers: {} }, writeHead: (status) => ({ end: () => refused.push(status) }) };
    admit(response, () => admitted.push(place));
  }
  expect(refused).toEqual(Array(20).fill(503));
  await new Promise(setImmediate);
  expect(admitted).toHaveLength(16);
  while (admitted.length + refused.length < 520) await new Promise(setImmediate);
  expect(admitted).toEqual([...admitted.keys()]);
});

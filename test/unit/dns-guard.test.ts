import { expect, it, onTestFinished, vi } from 'vitest';
import { setVariables } from '@/lib/platform/config';
import { postJson } from '@/lib/platform/post-json';
import { forgetShared } from '@/lib/platform/shared';
import { startReceiver } from '../support/receiver';

// The name is a reserved one, answered here, so that nothing leaves the machine.
vi.mock('node:dns', () => ({
  lookup: (name, _options, answer) =>
    name === 'site.test' ? answer(null, [{ address: '127.0.0.1', family: 4 }]) : answer(new Error('No such name')),
}));

it('refuses a name that resolves to a private address, unless told to allow those', async () => {
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const url = receiver.url.replace('127.0.0.1', 'site.test');

  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '0' });
  await expect(postJson(url, '"refused"')).rejects.toThrow('127.0.0.1 is a private address');

  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '1' });
  expect(await postJson(url, '"allowed"')).toBe(200);
  expect(receiver.requests.map(({ body }) => body)).toEqual(['"allowed"']);
});

it('never hands a webhook to a proxy, which would look the name up past the guard', async () => {
  const [receiver, proxy] = [await startReceiver(), await startReceiver()];
  for (const { stop } of [receiver, proxy]) onTestFinished(stop);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY']) vi.stubEnv(name, proxy.url);
  forgetShared('outbound');
  const url = receiver.url.replace('127.0.0.1', 'site.test');

  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '0' });
  for (const target of [url, url.replace('http:', 'https:')])
    await expect(postJson(target, '"refused"')).rejects.toThrow('127.0.0.1 is a private address');

  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '1' });
  await postJson(url, '"direct"');
  expect([receiver.requests.length, proxy.requests.length]).toEqual([1, 0]);
});

import { expect, it } from 'vitest';
import { setVariables } from '@/lib/platform/config';
import { checkTarget, refusalOf } from '@/lib/platform/post-json';

// These functions only decide. Nothing here opens a connection.
it.each(['127.0.0.1', '10.1.2.3', '172.16.0.1', '192.168.1.1', '100.64.0.1', '::1', 'fd12::1', '::ffff:10.0.0.1'])(
  'allows the private %s only when told to',
  (address) => {
    expect(refusalOf(address, false)).toContain('OARLOCK_ALLOW_PRIVATE_TARGETS');
    expect(refusalOf(address, true)).toBeNull();
  },
);

it.each(['169.254.10.10', 'fe80::1', '::ffff:169.254.10.10', '0.0.0.0', '::', '224.0.0.1', '64:ff9b::a9fe:a0a'])(
  'never allows %s',
  (address) => {
    expect(refusalOf(address, true)).toContain('never');
  },
);

it('allows a public address', () => {
  expect(refusalOf('93.184.215.14', false)).toBeNull();
});

it.each([
  'http://2130706433/',
  'http://0x7f.1/',
  'http://[::1]/',
  'http://localhost/',
  'ftp://example.com/',
  'https://user:pass@example.com/',
  'example.com',
])('refuses to save %s', (url) => {
  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '0' });
  expect(() => checkTarget(url)).toThrow(/private address|Enter an http/);
});

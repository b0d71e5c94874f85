import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatMicros, parseMicros } from '@/lib/paddle/timestamp';

it('tells apart two events in one millisecond', () => {
  expect(parseMicros('2024-04-12T10:18:49.645701Z') - parseMicros('2024-04-12T10:18:49.645134Z')).toBe(567);
});

it.each([
  ['1970-01-01T00:00:01Z', 1_000_000],
  ['1970-01-01T00:00:01.5Z', 1_500_000],
  ['1970-01-01T00:00:01.123456789Z', 1_123_456],
  ['1970-01-01T01:00:01+01:00', 1_000_000],
])('reads %s', (text, micros) => {
  expect(parseMicros(text)).toBe(micros);
});

it.each([
  '2024-02-30T00:00:00Z',
  '2024-13-01T00:00:00Z',
  '2024-01-01',
  '2024-01-01T00:00:00',
  '0001-01-01T00:00:00Z',
  1_700_000_000,
  null,
])('refuses %s', (text) => {
  expect(parseMicros(text)).toBeNull();
});

it('reads back what it writes', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 4e15 }), (micros) => parseMicros(formatMicros(micros)) === micros),
    { seed: 1, numRuns: 2000 },
  );
});

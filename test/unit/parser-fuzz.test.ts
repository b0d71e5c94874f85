import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readEvent } from '@/lib/paddle/event';
import { isSignedWith, parseSignature } from '@/lib/paddle/signature';
import { microsNow, parseMicros } from '@/lib/paddle/timestamp';
import { playScenario } from '@/lib/simulator/stand-in/scenarios';
import { mangled } from '../support/mangle';

const RUNS = { seed: 2, numRuns: 3000 };

it('verifies no header that was not signed', () => {
  const part = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.stringMatching(/^ts=\d{0,15}$/),
    fc.stringMatching(/^h1=[0-9a-f]{62,66}$/),
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const signature = parseSignature(parts.join(';'));
      return signature === null || !isSignedWith('secret', signature, Buffer.from('{}'));
    }),
    RUNS,
  );
});

it('reads any near-timestamp as a time or as none', () => {
  fc.assert(
    fc.property(
      fc.stringMatching(/^[12]\d{3}-[01]\d-[0-3]\dT[0-2]\d:[0-6]\d:[0-6]\d(\.\d{0,9})?(Z|[+-][0-2]\d:[0-6]\d)$/),
      (text) => {
        const micros = parseMicros(text);
        return micros === null || Math.abs(micros / 1000 - Date.parse(text)) <= 1.1;
      },
    ),
    RUNS,
  );
});

it('gives any bytes a place in the journal, and takes nothing from a flawed event', () => {
  const events = fc
    .oneof(...playScenario('refund', { user: 1 }).map(mangled))
    .map((event) => Buffer.from(JSON.stringify(event)));
  fc.assert(
    fc.property(fc.oneof(events, fc.uint8Array()), (body) => {
      const event = readEvent(body, microsNow());
      expect(event.event_id).toMatch(/^[\w-]+$/);
      if (event.flaw) expect(event.entity).toBeNull();
    }),
    RUNS,
  );
});

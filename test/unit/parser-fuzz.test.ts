import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readEvent } from '@/lib/paddle/event';
import { isSignedWith, parseSignature, signatureHeader } from '@/lib/paddle/signature';
import { microsNow, parseMicros } from '@/lib/paddle/timestamp';
import { playScenario } from '@/lib/simulator/stand-in/scenarios';
import { mangled, nastyValue } from '../support/mangle';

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

it('verifies every header that was signed, whatever other parts it has and in any order', () => {
  const other = fc.stringMatching(/^(h1=[0-9a-f]{62,66}|h2=\w*|)$/);
  const headers = fc.tuple(fc.uint8Array(), fc.array(other)).chain(([body, others]) => {
    const parts = [...signatureHeader('secret', body, 1_700_000_000_000).split(';'), ...others];
    return fc.tuple(fc.constant(body), fc.shuffledSubarray(parts, { minLength: parts.length }));
  });
  fc.assert(
    fc.property(headers, ([body, parts]) => {
      const signature = parseSignature(parts.join(';'));
      return signature !== null && isSignedWith('secret', signature, body);
    }),
    RUNS,
  );
});

it('reads every real time to the microsecond, in any zone and with any number of digits', () => {
  const zones = fc.constantFrom(['Z', 0], ['+00:00', 0], ['+05:45', 345], ['-08:00', -480]);
  fc.assert(
    fc.property(
      fc.integer({ min: 86_400, max: 2 ** 31 - 1 }),
      fc.stringMatching(/^\d{0,9}$/),
      zones,
      (seconds, digits, [zone, minutes]) => {
        const local = new Date((seconds + 60 * minutes) * 1000).toISOString().slice(0, 19);
        const micros = Math.floor(Number(digits.padEnd(9, '0')) / 1000);
        return parseMicros(`${local}${digits && `.${digits}`}${zone}`) === seconds * 1e6 + micros;
      },
    ),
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

it('reads a subscription or customer whole, whatever is in the fields that it does not know', () => {
  const events = playScenario('refund', { user: 1 }).filter(({ event_type }) =>
    /^(subscription|customer)\./.test(event_type),
  );
  fc.assert(
    fc.property(fc.constantFrom(...events), nastyValue, (sent, unknown) => {
      const body = Buffer.from(JSON.stringify({ ...sent, unknown, data: { ...sent.data, unknown } }));
      expect(readEvent(body, microsNow())).toMatchObject({
        event_id: sent.event_id,
        flaw: null,
        entity: { kind: sent.event_type.split('.')[0], id: sent.data.id },
      });
    }),
    RUNS,
  );
});

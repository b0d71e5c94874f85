import { Paddle } from '@paddle/paddle-node-sdk';
import { expect, it } from 'vitest';
import { isSignedWith, parseSignature, signatureHeader } from '@/lib/paddle/signature';
import { playScenario, SCENARIOS } from '@/lib/simulator/stand-in/scenarios';

const body = Buffer.from('{"name":"Søren"}');
// From: printf '1700000000:{"name":"Søren"}' | openssl dgst -sha256 -hmac secret
const DIGEST = '739c8ce64bdc93839bb49c53a1ad243bdc08c9a4a9498153c03e5156c9f504db';

it('signs the time, a colon and the raw bytes', () => {
  expect(signatureHeader('secret', body, 1_700_000_000_999)).toBe(`ts=1700000000;h1=${DIGEST}`);
});

it.each([
  `h1=${DIGEST};ts=1700000000`,
  `ts=1700000000;h1=${DIGEST};h1=${'0'.repeat(64)}`,
  `ts=1700000000;h1=${'0'.repeat(64)};h1=${DIGEST}`,
  `ts=1700000000;h2=new;h1=${DIGEST}`,
])('accepts %s', (header) => {
  expect(isSignedWith('secret', parseSignature(header), body)).toBe(true);
  expect(isSignedWith('another', parseSignature(header), body)).toBe(false);
});

it.each([
  '',
  'ts=1700000000',
  'ts=1700000000;h1=',
  'ts=1700000000;h1=abc',
  `ts=soon;h1=${DIGEST}`,
  `ts=1;ts=2;h1=${DIGEST}`,
  `ts=-1;h1=${DIGEST}`,
])('cannot read "%s"', (header) => {
  expect(parseSignature(header)).toBeNull();
});

it.each(SCENARIOS)('Paddle’s own SDK accepts what `send %s` signs', async (scenario) => {
  const { webhooks } = new Paddle('unused');
  for (const event of playScenario(scenario, null)) {
    const text = JSON.stringify(event);
    expect(await webhooks.unmarshal(text, 'secret', signatureHeader('secret', text))).toMatchObject({
      eventId: event.event_id,
      data: { id: event.data.id },
    });
  }
});

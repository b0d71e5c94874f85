import { createHmac } from 'node:crypto';
import { signatureHeader } from '../../lib/paddle/signature';
import { newSeller, SECRETS } from '../support/seller';

export const seller = newSeller();
export const SUBSCRIPTIONS = 5000;
export const numbered = (prefix, number) => `${prefix}_01${String(number).padStart(7, '0')}benchbenchbenchbe`;

export const get = (path, header = 'accept: */*') => `GET ${path} HTTP/1.1\r\nhost: localhost\r\n${header}\r\n\r\n`;
export const post = (path, header, body) =>
  `POST ${path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n${header}\r\n\r\n${body}`;

export const anyOf = (count) => Math.floor(Math.random() * count);
export const reads =
  (key, count = SUBSCRIPTIONS) =>
  () =>
    get(
      `/api/v1/entitlements?customer_id=${numbered('ctm', anyOf(count))}&plan=listing`,
      `authorization: Bearer ${key}`,
    );

const template = seller.event(seller.buy().id);
const pieces = JSON.stringify({
  ...template,
  event_id: '@',
  occurred_at: '@',
  notification_id: '@',
  data: {
    ...template.data,
    id: '@',
    customer_id: '@',
    updated_at: '@',
    current_billing_period: { starts_at: '@', ends_at: '@' },
  },
}).split('@');
const epoch = Date.now() - 86_400_000;
let sent = 0;

/** Each is a new event that moves its subscription's period, so it costs a journal row, a mirror write and a change. */
export function paddleEvents(path, count = SUBSCRIPTIONS) {
  let turn = 0;
  return () => {
    const [serial, number] = [String((sent += 1)).padStart(23, '0'), (7919 * (turn += 1)) % count];
    const at = new Date(epoch + sent).toISOString();
    const fill = {
      event_id: `evt_01z${serial}`,
      notification_id: `ntf_01z${serial}`,
      id: numbered('sub', number),
      customer_id: numbered('ctm', number),
      ends_at: new Date(epoch + sent + 30 * 86_400_000).toISOString(),
    };
    const body = pieces.reduce((text, piece, index) => text + (fill[FIELDS[index - 1]] ?? at) + piece);
    return post(path, `paddle-signature: ${signatureHeader(SECRETS.production, body)}`, body);
  };
}
const FIELDS = pieces.map((piece) => /"(\w+)":"$/.exec(piece)?.[1]);

/** The same work in Stripe's shape. Their times are a second apart, or the engine would skip its writes. */
export function stripeEvents() {
  let created = 1_700_000_000;
  return () => {
    const id = numbered('sub', (7919 * (created += 1)) % SUBSCRIPTIONS);
    const item = {
      id: `si_${id}`,
      object: 'subscription_item',
      subscription: id,
      quantity: 1,
      created,
      metadata: {},
      price: { id: 'price_1', object: 'price' },
    };
    const object = {
      id,
      object: 'subscription',
      customer: `cus_${id}`,
      status: 'active',
      created,
      current_period_start: created,
      current_period_end: created + 2_592_000,
      metadata: {},
      items: { object: 'list', has_more: false, data: [item] },
    };
    const body = JSON.stringify({
      id: `evt_${created}`,
      object: 'event',
      type: 'customer.subscription.updated',
      created,
      data: { object },
    });
    const now = Math.floor(Date.now() / 1000);
    return post(
      '/stripe',
      `stripe-signature: t=${now},v1=${createHmac('sha256', SECRETS.production).update(`${now}.${body}`).digest('hex')}`,
      body,
    );
  };
}

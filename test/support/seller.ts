import { DAY } from '../../lib/platform/time';
import { PaddleAccount } from '../../lib/simulator/stand-in/account';
import { seeded } from '../../lib/simulator/stand-in/random';

export const SECRETS = { production: 'pdl_ntfset_01test_live+secret/1', sandbox: 'pdl_ntfset_01test_sandbox' };
export const PADDLE_KEY = 'pdl_live_apikey_01testtesttesttesttesttest_made-up';

/** An account at Paddle with two mapped prices and one that is not. Its clock starts ten days ago and only moves forward. */
export function newSeller(seed = 1) {
  const paddle = new PaddleAccount(seeded(seed));
  const listing = paddle.addPrice('Listing', 'Monthly', 2900);
  const slot = paddle.addPrice('Slot', 'Monthly', 9900);
  const legacy = paddle.addPrice('Old listing', 'Launch offer', 1900, { status: 'archived' });
  const lifetime = paddle.addOneTimePrice('Listing', 'Lifetime', 29_900);
  const pass = paddle.addOneTimePrice('Slot', '30 days', 4000);
  let clock = Date.now() - 10 * DAY;
  const tick = (ms = 1000) => (clock += ms);
  return {
    paddle,
    listing,
    slot,
    legacy,
    lifetime,
    pass,
    tick,
    catalogue: {
      plans: [
        { key: 'listing', features: ['directory'], price_ids: [listing.id] },
        { key: 'slot', features: ['featured'], price_ids: [slot.id] },
      ],
    },
    /** The same with the one-time prices mapped: a listing for ever, and a slot for 30 days. */
    catalogueWithPurchases: {
      plans: [
        { key: 'listing', features: ['directory'], price_ids: [listing.id], one_time: [{ price_id: lifetime.id }] },
        { key: 'slot', features: ['featured'], price_ids: [slot.id], one_time: [{ price_id: pass.id, days: 30 }] },
      ],
    },
    buyOnce(
      prices = [lifetime],
      { email = `buyer-${clock}@example.com`, customer = paddle.addCustomer(tick(), email), ...options } = {},
    ) {
      return { customer, id: paddle.buyOnce(tick(), customer, prices, options) };
    },
    buy({
      price = listing,
      email = `buyer-${clock}@example.com`,
      name = null,
      customer = paddle.addCustomer(tick(), email, name),
      ...options
    } = {}) {
      return { customer, id: paddle.purchase(tick(), customer, price, options) };
    },
    /** A subscription event that Paddle's own state does not follow. */
    event(id, changes = {}, envelope = {}) {
      const at = tick();
      const occurred_at = new Date(at).toISOString();
      return {
        event_id: paddle.newId('evt', at),
        event_type: 'subscription.updated',
        occurred_at,
        notification_id: paddle.newId('ntf', at),
        data: { ...paddle.subscription(id), updated_at: occurred_at, ...changes },
        ...envelope,
      };
    },
  };
}

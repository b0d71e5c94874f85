import { DAY } from '../../lib/platform/time';
import { pick } from '../../lib/simulator/stand-in/random';

/** Subscriptions that each live through a few steps, some of them within one millisecond of the last. */
export function makeHistory(seller, random, events) {
  const { paddle } = seller;
  const steps = [
    (at, id) => paddle.renew(at, id),
    (at, id) => paddle.renew(at, id, { declined: true }),
    (at, id) => paddle.scheduleCancel(at, id),
    (at, id) => paddle.withdraw(at, id),
    (at, id) => paddle.end(at, id, 'paused'),
    (at, id) => paddle.changePrice(at, id, pick(random, [seller.listing, seller.slot]), 1 + Math.floor(random() * 5)),
  ];
  for (let at = Date.now() - 20 * DAY; paddle.events.length < events; at += 1000) {
    const id = paddle.purchase(at, paddle.addCustomer(at, `buyer-${at}@example.com`), seller.listing);
    let last = at;
    for (let count = 0; count < 4; count += 1)
      pick(random, steps)(
        (last = paddle.events.at(-1).event_type.startsWith('sub') && random() < 0.3 ? last + 0.002 : last + 50),
        id,
      );
    if (random() < 0.3) paddle.end(last + 50, id);
  }
  return paddle.takeEvents();
}

/** Repeats some, and moves each up to a hundred places, so that one subscription's events race. */
export function asPaddleSends(events, random) {
  return events
    .flatMap((event, place) =>
      Array.from({ length: random() < 0.15 ? 2 : 1 }, () => ({ event, place: place + 100 * random() })),
    )
    .sort((a, b) => a.place - b.place)
    .map(({ event }) => event);
}

/** The ordering rule written a second time, sharing no code with Oarlock. These timestamps all have six digits, so text order is time order. */
export function modelOf(events, planOf) {
  const newest = new Map();
  for (const { event_id, event_type, occurred_at, data } of events) {
    const rank = [occurred_at, data.updated_at, Number(data.status === 'canceled'), event_id].join();
    if (event_type.startsWith('subscription.') && rank > (newest.get(data.id)?.rank ?? ''))
      newest.set(data.id, { rank, data });
  }
  return [...newest.values()].map(({ data }) => ({
    id: data.id,
    status: data.status,
    entitled: ['active', 'trialing', 'past_due'].includes(data.status),
    plans: data.items.map(({ price, quantity }) => ({ key: planOf(price.id), quantity })),
    current_period: data.current_billing_period,
    scheduled_change: data.scheduled_change,
  }));
}

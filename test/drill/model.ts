// Oarlock's rules written a second time. This file imports nothing, so that the two cannot share a mistake.

const DAY = 86_400_000;

/** The newest state of each entity of one kind. These timestamps all have six digits, so text order is time order. */
function newestOf(events, prefix) {
  const newest = new Map();
  for (const { event_id, event_type, occurred_at, data } of events) {
    const rank = [occurred_at, data.updated_at, Number(data.status === 'canceled'), event_id].join();
    if (event_type.startsWith(prefix) && rank > (newest.get(data.id)?.rank ?? '')) newest.set(data.id, { rank, data });
  }
  return [...newest.values()].map(({ data }) => data);
}

function subscriptionsOf(events, { plans }) {
  return newestOf(events, 'subscription.').map((data) => ({
    id: data.id,
    customer_id: data.customer_id,
    status: data.status,
    entitled: ['active', 'trialing', 'past_due'].includes(data.status),
    plans: data.items.map(({ price, quantity }) => ({
      key: plans.find(({ price_ids }) => price_ids.includes(price.id)).key,
      quantity,
    })),
    current_period: data.current_billing_period,
    scheduled_change: data.scheduled_change,
  }));
}

/** Plays a payment's adjustments in the order in which they were made, and says why the line ended, if it did. */
function endOf(line, adjustments) {
  const disputes = new Set();
  let kept = Number(line.totals.total);
  for (const { action, status, type, items } of adjustments.toSorted((a, b) =>
    a.created_at < b.created_at ? -1 : 1,
  )) {
    if (status !== 'approved') continue;
    if (action.endsWith('_reverse')) disputes.delete(action.replace('_reverse', ''));
    else if (action.startsWith('chargeback')) disputes.add(action);
    else if (action === 'refund' && type === 'full') kept = 0;
    else if (action === 'refund') kept -= Number(items.find(({ item_id }) => item_id === line.id)?.amount ?? 0);
  }
  if (disputes.size > 0) return 'charged_back';
  return kept <= 0 ? 'refunded' : null;
}

function purchasesOf(events, { plans }, links, now) {
  const adjustments = newestOf(events, 'adjustment.');
  const payments = newestOf(events, 'transaction.completed').sort((a, b) => (a.billed_at < b.billed_at ? -1 : 1));
  const offers = plans.flatMap(({ key, one_time }) => one_time.map((offer) => ({ key, ...offer })));
  const paidUntil = {};
  const purchases = [];
  for (const { id: transaction_id, customer_id, custom_data, billed_at, details } of payments) {
    const { account = null, resource = null } = links.get(custom_data?.oarlock) ?? {};
    for (const line of details.line_items) {
      const offer = offers.find(({ price_id }) => price_id === line.price_id);
      if (!offer) continue;
      const own = adjustments.filter((adjustment) => adjustment.transaction_id === transaction_id);
      const purchase = {
        id: line.id,
        transaction_id,
        customer_id,
        account,
        resource,
        plans: [{ key: offer.key, quantity: line.quantity }],
        reason: endOf(line, own) ?? 'purchase',
        entitled_until: null,
        queued_until: null,
      };
      if (offer.days && purchase.reason === 'purchase') {
        const queue = [offer.key, account ?? customer_id, resource].join();
        const starts = Math.max(Date.parse(billed_at), paidUntil[queue] ?? 0);
        paidUntil[queue] = starts + offer.days * DAY;
        purchase.entitled_until = new Date(paidUntil[queue]).toISOString();
        if (starts > now) purchase.queued_until = new Date(starts).toISOString();
        if (paidUntil[queue] <= now) purchase.reason = 'purchase_expired';
      }
      purchases.push({ ...purchase, entitled: purchase.reason === 'purchase' });
    }
  }
  return purchases.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** What a question about one plan is answered. A pass that waits its turn adds no quantity. */
function answerTo({ plan, resource, ...subject }, subscriptions, purchases) {
  const [[field, value]] = Object.entries(subject);
  const owned = (holding) => holding[field] === value;
  const held = [...subscriptions.filter(owned), ...purchases.filter(owned)].filter(
    (holding) => holding.entitled && holding.plans[0].key === plan && (!resource || holding.resource === resource),
  );
  const quantity = held.reduce((sum, { queued_until, plans }) => sum + (queued_until ? 0 : plans[0].quantity), 0);
  return {
    entitled: held.length > 0,
    plans: quantity > 0 ? [{ key: plan, quantity }] : [],
    purchases: purchases.filter(owned),
  };
}

/** Every subscription and purchase, and the answer about each plan for each buyer. `links` is by checkout token. */
export function modelOf(events, catalogue, links, now) {
  const subscriptions = subscriptionsOf(events, catalogue);
  const purchases = purchasesOf(events, catalogue, links, now);
  const customers = new Set(purchases.map(({ customer_id }) => customer_id));
  const answers = [...[...customers].map((customer_id) => ({ customer_id })), ...links.values()]
    .flatMap((subject) => catalogue.plans.map(({ key }) => ({ ...subject, plan: key })))
    .map((question) => ({ question, expected: answerTo(question, subscriptions, purchases) }));
  return { subscriptions, purchases, answers };
}

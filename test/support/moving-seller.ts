/**
 * A seller from before Oarlock. A third of the ids are under `userId` on the oldest subscriptions, a third on the
 * customer, and a third under `user_id`. Paddle's events have expired, so only its lists tell of them.
 */
export function sellBeforeOarlock({ paddle, tick, listing }, count) {
  const sold = Array.from({ length: count }, (_, index) => {
    const account = `user-${index + 1}`;
    const era = Math.floor((index * 3) / count);
    const customer = paddle.addCustomer(tick(), `buyer-${index + 1}@example.com`);
    if (era === 1) paddle.changeCustomer(tick(), customer, { custom_data: { user_id: account } });
    const customData = [{ userId: account }, null, { user_id: account }][era];
    return { account, customer, id: paddle.purchase(tick(), customer, listing, { customData }) };
  });
  forgetEvents(paddle);
  return sold;
}

export function forgetEvents(paddle) {
  paddle.events.length = 0;
  paddle.takeEvents();
}

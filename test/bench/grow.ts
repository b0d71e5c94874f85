import { DAY } from '../../lib/platform/time';
import { query } from '../support/postgres';
import { seller } from './requests';

const MARK = 'zzzzzzz';
const TABLES = ['customers', 'subscriptions', 'events', 'payloads', 'deliveries', 'changes'];

/** One customer's ten events go through the real endpoint, with a mark wherever a copy needs its own number. */
async function sendTemplate(oarlock) {
  const { paddle } = seller;
  paddle.takeEvents();
  const start = Date.now() - 200 * DAY;
  const customer = paddle.addCustomer(start, `buyer${MARK}@example.com`, `Buyer ${MARK}`);
  const id = paddle.purchase(start + 1000, customer, seller.listing);
  for (const days of [30, 60, 190]) paddle.renew(start + days * DAY, id);
  for (const [index, event] of paddle.takeEvents().entries()) {
    const text = JSON.stringify(event)
      .replaceAll(id, `sub_01${MARK}benchbenchbenchbe`)
      .replaceAll(customer, `ctm_01${MARK}benchbenchbenchbe`)
      .replace(/"(evt|ntf|txn)_\w+"/g, `"$1_01${MARK}${index}benchbenchbenchb"`)
      .replace(/"325-\d+"/, `"${index}-${MARK}"`);
    await oarlock.deliver(JSON.parse(text));
  }
  await oarlock.api(`/subscriptions/sub_01${MARK}benchbenchbenchbe/link`, 'PUT', {
    account: `user-${MARK}`,
    resource: `shop-${MARK}`,
  });
}

/** Copies the template in SQL, which takes minutes where a million deliveries would take much longer. */
export async function grow(oarlock, subscriptions) {
  await sendTemplate(oarlock);
  await oarlock.server.stop();
  const number = `lpad(n::text, 7, '0')`;
  const later = (column) => `${column} + n * interval '1 second'`;
  const special = {
    version: 'version + 10 * (n + 1)',
    occurred_at: later('occurred_at'),
    body: `convert_to(replace(convert_from(body, 'UTF8'), '${MARK}', ${number}), 'UTF8')`,
  };
  for (const table of TABLES) {
    const found = await query(
      oarlock.databaseUrl,
      `SELECT column_name AS name, udt_name AS type FROM information_schema.columns WHERE table_schema = 'public' AND table_name = $1`,
      [table],
    );
    const columns = found.filter(({ name, type }) => name !== 'id' || type === 'text');
    const values = columns.map(
      ({ name, type }) =>
        special[name] ??
        (['text', 'json'].includes(type) ? `replace(${name}::text, '${MARK}', ${number})::${type}` : name),
    );
    await query(
      oarlock.databaseUrl,
      `WITH template AS MATERIALIZED (SELECT * FROM ${table})
      INSERT INTO ${table} (${columns.map(({ name }) => name)}) SELECT ${values} FROM generate_series(0, ${subscriptions - 1}) n, template`,
    );
  }
  await query(
    oarlock.databaseUrl,
    'UPDATE environments SET feed_head = (SELECT max(version) FROM changes) WHERE feed_head > 0',
  );
  for (const statement of ['VACUUM ANALYZE', 'CHECKPOINT']) await query(oarlock.databaseUrl, statement);
  oarlock.server = await oarlock.start();
}

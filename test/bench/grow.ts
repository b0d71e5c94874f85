import { DAY } from '../../lib/platform/time';
import { seller } from './requests';
import { whileStopped } from './subject';

const MARK = 'zzzzzzz';
const MIRROR = ['customers', 'subscriptions', 'purchases', 'changes'];
const JOURNAL = ['events', 'payloads', 'deliveries', 'payments'];

/** One customer's ten events go through the real endpoint, with a mark wherever a copy needs its own number. */
async function sendTemplate(oarlock, withPurchase) {
  const { paddle } = seller;
  paddle.takeEvents();
  const start = Date.now() - 200 * DAY;
  const customer = paddle.addCustomer(start, `buyer${MARK}@example.com`, `Buyer ${MARK}`);
  const id = paddle.purchase(start + 1000, customer, seller.listing, { extras: withPurchase ? [seller.lifetime] : [] });
  if (withPurchase) await oarlock.api('/catalogue', 'PUT', seller.catalogueWithPurchases);
  for (const days of [30, 60, 190]) paddle.renew(start + days * DAY, id);
  for (const [index, event] of paddle.takeEvents().entries()) {
    const text = JSON.stringify(event)
      .replaceAll(id, `sub_01${MARK}benchbenchbenchbe`)
      .replaceAll(customer, `ctm_01${MARK}benchbenchbenchbe`)
      .replace(/"(evt|ntf|txn)_\w+"/g, `"$1_01${MARK}${index}benchbenchbenchb"`)
      .replace(/"txnitm_\w+(\w{4})"/g, `"txnitm_01${MARK}$1benchbenchben"`)
      .replace(/"325-\d+"/, `"${index}-${MARK}"`);
    await oarlock.deliver(JSON.parse(text));
  }
  await oarlock.api(`/subscriptions/sub_01${MARK}benchbenchbenchbe/link`, 'PUT', {
    account: `user-${MARK}`,
    resource: `shop-${MARK}`,
  });
}

async function copyTemplate(sql, subscriptions, journal) {
  const [{ head, count }] = await sql('SELECT max(version) AS head, count(*) FROM changes');
  const number = `lpad(n::text, 7, '0')`;
  // The copies' versions run on from the template's without a gap.
  const version = `${head} + n * ${count}::bigint + (SELECT count(*) FROM versions WHERE versions.version <= template.version)`;
  const special = {
    version,
    follows: `${version} - 1`,
    occurred_at: `occurred_at + n * interval '1 second'`,
    body: `convert_to(replace(convert_from(body, 'UTF8'), '${MARK}', ${number}), 'UTF8')`,
  };
  async function copy(table) {
    const found = await sql(
      `SELECT column_name AS name, udt_name AS type FROM information_schema.columns WHERE table_schema = 'public' AND table_name = '${table}'`,
    );
    const columns = found.filter(({ name, type }) => name !== 'id' || type === 'text');
    const values = columns.map(
      ({ name, type }) =>
        special[name] ??
        (['text', 'json'].includes(type) ? `replace(${name}::text, '${MARK}', ${number})::${type}` : name),
    );
    await sql(`WITH template AS MATERIALIZED (SELECT * FROM ${table}), versions AS MATERIALIZED (SELECT version FROM changes)
      INSERT INTO ${table} (${columns.map(({ name }) => name)}) SELECT ${values} FROM generate_series(0, ${subscriptions - 1}) n, template`);
  }
  // The mirror's versions are worked out from the template's changes, so those are copied last.
  const mirror = MIRROR.reduce((before, table) => before.then(() => copy(table)), Promise.resolve());
  await Promise.all([mirror, ...(journal ? JOURNAL.map(copy) : [])]);
  await sql(`UPDATE environments SET feed_head = (SELECT max(version) FROM changes) WHERE environment = 'production'`);
}

/** Copies the template in SQL, which takes minutes where a million deliveries would take much longer. */
export async function grow(oarlock, subscriptions, { journal = true } = {}) {
  await sendTemplate(oarlock, journal);
  await whileStopped(oarlock, (sql) => copyTemplate(sql, subscriptions, journal));
}

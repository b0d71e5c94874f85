import { expect, it } from 'vitest';
import { createGrant } from '@/lib/billing/grants/grants';
import { eraseCustomer, finishErasures } from '@/lib/operations/privacy/erase';
import { DAY, fromNow } from '@/lib/platform/time';
import { applyRetention } from '@/lib/operations/privacy/retention';
import { setRetention } from '@/lib/admin/settings/environment-settings';
import {
  ADMIN,
  api,
  ask,
  bought,
  deliver,
  dump,
  flush,
  journalled,
  paddle,
  reconciled,
  sabotage,
  seller,
  sql,
  tokenFor,
  withOarlock,
} from '../support/oarlock';

withOarlock();

const tablesNaming = async (pattern) =>
  Object.entries(await dump())
    .filter(([, text]) => pattern.test(text))
    .map(([table]) => table);

it('erases a customer from every table for good, and leaves their access and everyone else', async () => {
  const HER = /hildegard|quillfeather|lantern lane/i;
  await bought({ email: 'bystander@example.com' });
  const { id, customer } = await bought({
    email: 'hildegard@example.com',
    name: 'Hildegard Quillfeather',
    customData: { ...(await tokenFor('user-1')), nickname: 'Hildegard' },
  });
  paddle.changeCustomer(seller.tick(), customer, { email: 'quillfeather@example.org' });
  paddle.emit(seller.tick(), 'address.created', { id: 'add_1', customer_id: customer, first_line: '4 Lantern Lane' });
  paddle.emit(seller.tick(), 'transaction.paid', {
    id: 'txn_1',
    customer_id: customer,
    payments: [{ method_details: { card: { cardholder_name: 'H Quillfeather' } } }],
  });
  await flush();
  await deliver(`{"broken": "${customer} Hildegard`);
  await createGrant(ADMIN, {
    account: 'user-1',
    plan: 'slot',
    note: 'HILDEGARD@example.com wrote in',
    ends_at: fromNow(DAY),
  });
  expect(await tablesNaming(HER)).toEqual([
    'audit_entries',
    'payloads',
    'subscriptions',
    'payments',
    'customers',
    'grants',
  ]);

  expect((await api(`/customers/${customer}/personal-data`, { method: 'DELETE' })).status).toBe(200);
  expect(await tablesNaming(HER)).toEqual([]);

  paddle.changeCustomer(seller.tick(), customer, { name: 'Hildegard Q' });
  paddle.renew(seller.tick(), id);
  await flush();
  paddle.changeCustomer(seller.tick(), customer, { name: 'Dr Hildegard' });
  await reconciled();
  await reconciled('force');
  for (const event of paddle.events) {
    expect((await deliver(event)).outcome).toBe('duplicate');
    expect((await api(`/events/${event.event_id}/replay`, { method: 'POST' })).body.state).toMatch(
      /applied|stale|recorded/,
    );
  }
  expect(await tablesNaming(HER)).toEqual([]);
  expect(await tablesNaming(/bystander/)).toEqual(['payloads', 'customers']);
  expect((await ask({ account: 'user-1', plan: 'listing' })).entitled).toBe(true);
});

it('takes a one-word name out of notes about that customer alone', async () => {
  const { customer } = await bought({ name: 'Max' });
  for (const who of [{ customer_id: customer }, { account: 'other' }])
    await createGrant(ADMIN, { ...who, plan: 'slot', note: 'Max asked', ends_at: fromNow(DAY) });
  await api(`/customers/${customer}/personal-data`, { method: 'DELETE' });
  expect(await sql('SELECT note FROM grants ORDER BY id')).toEqual([{ note: '[erased] asked' }, { note: 'Max asked' }]);
});

it('answers 404 for a customer it has never heard of', async () => {
  expect((await api('/customers/ctm_typo/personal-data', { method: 'DELETE' })).status).toBe(404);
});

it('drops old payloads and deliveries only when asked, and keeps ids and what needs attention', async () => {
  const [old, unmapped] = await flush([
    seller.event(seller.buy().id),
    seller.event(seller.buy({ price: seller.legacy }).id),
  ]);
  await sql(
    `UPDATE events SET received_at = now() - interval '40 days'; UPDATE deliveries SET received_at = now() - interval '40 days'`,
  );
  const [recent] = await flush([seller.event(seller.buy().id)]);
  const kept = () =>
    Promise.all(
      [old, unmapped, recent].map(async (event) => {
        const { body, deliveries } = await journalled(event);
        return [body !== null, deliveries.length];
      }),
    );
  await applyRetention('production');
  expect(await kept()).toEqual([
    [true, 1],
    [true, 1],
    [true, 1],
  ]);
  await setRetention(ADMIN, '30');
  await applyRetention('production');
  expect(await kept()).toEqual([
    [false, 1],
    [true, 1],
    [true, 1],
  ]);
  expect((await deliver(old)).outcome).toBe('duplicate');
  expect((await api(`/events/${old.event_id}/replay`, { method: 'POST' })).status).toBe(410);
});

it('erases across many pages, and carries on after a fault', async () => {
  const { id, customer } = await bought({ email: 'ada@example.com', name: 'Ada Quill' });
  await Promise.all(Array.from({ length: 120 }, () => deliver(seller.event(id, { custom_data: { by: 'Ada Quill' } }))));
  await sql(`INSERT INTO audit_entries (environment, actor, action, detail)
    SELECT 'production', 'test', 'noted', CASE WHEN n % 10 = 0 THEN 'Ada Quill rang' ELSE 'Someone rang' END FROM generate_series(1, 4500) n`);
  const mend = await sabotage(id);
  await expect(eraseCustomer(ADMIN, customer)).rejects.toThrow('the disk is on fire');
  await mend();
  await finishErasures('production');
  expect(JSON.stringify(await dump())).not.toMatch(/Ada Quill|ada@example/);
  expect(await sql(`SELECT FROM audit_entries WHERE detail = '[erased] rang'`)).toHaveLength(450);
});

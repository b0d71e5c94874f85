import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { deliver, sql, viewOf, withOarlock } from '../support/oarlock';
import { ABSENT, PADDLE_FILES } from './files';

withOarlock();

const folder = join(PADDLE_FILES, 'webhook-examples');

it.skipIf(ABSENT).each(ABSENT ? ['each of them'] : readdirSync(folder))('takes Paddle’s example: %s', async (name) => {
  const body = readFileSync(join(folder, name));
  const { event_type, data } = JSON.parse(body);
  const [entity] = event_type.split('.');
  expect((await deliver(body)).outcome).toBe({ subscription: 'unmapped', customer: 'applied' }[entity] ?? 'recorded');
  if (entity === 'customer') expect(await sql('SELECT email FROM customers')).toEqual([{ email: data.email }]);
  if (entity === 'subscription') {
    expect(await viewOf(data.id)).toMatchObject({
      status: data.status,
      current_period: data.current_billing_period,
      scheduled_change: data.scheduled_change,
      unmapped_price_ids: data.items.map(({ price }) => price.id).sort(),
    });
  }
});

import { expect, it, onTestFinished } from 'vitest';
import { changeRules } from '@/lib/billing/rules/change-rules';
import { dispatch } from '@/lib/operations/outbound/dispatch';
import { addEndpoint, listEndpoints, setEndpointTypes } from '@/lib/operations/outbound/endpoints';
import { setVariables } from '@/lib/platform/config';
import { runJobs, withJobs } from '../support/jobs';
import { ADMIN, flush, seller, withOarlock } from '../support/oarlock';
import { startReceiver } from '../support/receiver';

withOarlock();
withJobs();

it('sends an endpoint the types chosen for it, from when they are chosen', async () => {
  setVariables({ OARLOCK_ALLOW_PRIVATE_TARGETS: '1' });
  await changeRules(ADMIN, { catalogue: () => seller.catalogueWithPurchases });
  const site = await startReceiver();
  onTestFinished(site.stop);
  async function sentForSales() {
    seller.buy();
    seller.buyOnce();
    await flush();
    await dispatch('production').then(runJobs);
    return site.requests
      .splice(0)
      .map(({ body }) => JSON.parse(body).type)
      .sort();
  }

  await expect(async () => addEndpoint(ADMIN, site.url, ['nonsense'])).rejects.toMatchObject({ field: 'types' });
  await addEndpoint(ADMIN, site.url, ['purchase.changed']);
  expect(await sentForSales()).toEqual(['purchase.changed']);

  const [{ id }] = await listEndpoints('production');
  await setEndpointTypes(ADMIN, id, ['subscription.changed', 'grant.changed']);
  await expect(setEndpointTypes(ADMIN, id, [])).rejects.toMatchObject({ field: 'types' });
  await expect(setEndpointTypes({ ...ADMIN, environment: 'sandbox' }, id, ['grant.changed'])).rejects.toThrow(
    'removed',
  );
  expect(await sentForSales()).toEqual(['grant.changed', 'subscription.changed']);
});

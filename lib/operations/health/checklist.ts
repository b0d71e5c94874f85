import { isPolled } from '../../admin/settings/addresses';
import { suggestPlans } from '../../billing/catalogue/suggestions';
import { currentRules, type Rules } from '../../billing/rules';
import { isMapped, listRealPrices, type NamedPrice, pricesById } from '../../billing/catalogue/prices';
import { listRejections, type Rejection } from '../../billing/journal/rejections';
import { testPriceIds } from '../../billing/test-traffic/label';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { checkOfThisAddress, type DestinationCheck } from '../reconcile/destination-check';
import { credentials, SCOPES_ADMITTED } from '../../admin/settings/credentials';
import { settingsOf } from '../../admin/settings/environment-settings';
import { paddleKeyState } from '../../admin/settings/paddle-key';
import { findUnknownIds, type UnknownId } from './checks/unknown-ids';

export interface Checklist {
  destination: boolean;
  /** Oarlock reads Paddle's events, and so needs no destination. */
  polled: boolean;
  event: boolean;
  /** Why deliveries were rejected, while none has got in. The latest is first. */
  rejections: Rejection[];
  plan: boolean;
  /** What the plans name, and Paddle lacks. */
  unknownIds: UnknownId[];
  /** While there is no plan, how some can be had without typing. */
  readyPlans: 'sandbox' | 'suggested' | null;
  /** The prices that test traffic brought, and that are in no plan. */
  testPrices: NamedPrice[];
  siteKey: boolean;
  paddleKey: boolean;
  /** Why Paddle does not take the key. */
  keyFault: string | null;
  imported: boolean;
  paddleSide: DestinationCheck | null;
}

async function readyPlans(environment: Environment, { catalogue, fromSite }: Rules): Promise<Checklist['readyPlans']> {
  if (fromSite || catalogue.plans.length > 0) return null;
  if (environment === 'production' && (await currentRules('sandbox')).catalogue.plans.length > 0) return 'sandbox';
  return suggestPlans(catalogue, await listRealPrices(environment)).length > 0 ? 'suggested' : null;
}

export async function readChecklist(environment: Environment): Promise<Checklist> {
  const [known, states, rules, settings, imported, testPrices] = await Promise.all([
    credentials(),
    // A tally's row stays when it falls to zero, so removing the test traffic does not undo this step.
    db().tally.count({ where: { environment, name: 'state' } }),
    currentRules(environment),
    settingsOf(environment),
    db().run.findFirst({
      where: { environment, kind: 'full', report: { path: ['ran_to_end'], equals: true } },
      select: { id: true },
    }),
    testPriceIds(environment).then((ids) => pricesById(environment, ids)),
  ]);
  const key = await paddleKeyState(environment);
  return {
    destination: known.destinations.some((each) => each.environment === environment),
    polled: settings.paddle_key !== null && isPolled(environment),
    event: states > 0,
    rejections: states > 0 ? [] : await listRejections(environment),
    plan: rules.catalogue.plans.length > 0,
    unknownIds: await findUnknownIds(environment),
    readyPlans: await readyPlans(environment, rules),
    testPrices: [...testPrices.values()].filter((price) => !isMapped(rules.mapping, price)),
    siteKey: [...known.keys.values()].some(
      (each) => each.environment === environment && SCOPES_ADMITTED.site.includes(each.scope),
    ),
    paddleKey: settings.paddle_key !== null,
    keyFault: key.fault?.message ?? null,
    imported: imported !== null,
    paddleSide:
      settings.paddle_key === null || isPolled(environment)
        ? null
        : checkOfThisAddress(environment, settings.destination_check),
  };
}

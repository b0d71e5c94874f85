import { currentRules } from '../../billing/rules/rules';
import { tallies, total } from '../../billing/journal/counts';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { DestinationCheck } from '../reconcile/destination-check';
import { credentials } from '../../admin/settings/credentials';
import { settingsOf } from '../../admin/settings/environment-settings';

export interface Checklist {
  destination: boolean;
  event: boolean;
  plan: boolean;
  siteKey: boolean;
  paddleKey: boolean;
  imported: boolean;
  paddleSide: DestinationCheck | null;
}

export async function readChecklist(environment: Environment): Promise<Checklist> {
  const [known, states, rules, settings, imported] = await Promise.all([
    credentials(),
    tallies(environment, 'state'),
    currentRules(environment),
    settingsOf(environment),
    db().run.findFirst({
      where: { environment, kind: 'full', report: { path: ['ran_to_end'], equals: true } },
      select: { id: true },
    }),
  ]);
  return {
    destination: known.destinations.some((each) => each.environment === environment),
    event: total(states) > 0,
    plan: rules.catalogue.plans.length > 0,
    siteKey: [...known.keys.values()].some((each) => each.environment === environment),
    paddleKey: settings.paddle_key !== null,
    imported: imported !== null,
    paddleSide: settings.destination_check as DestinationCheck | null,
  };
}

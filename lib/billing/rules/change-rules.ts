import { randomUUID } from 'node:crypto';
import { asOf } from '../../../client/src/answer';
import { audit, type Scope } from '../../admin/audit';
import { describeChange } from '../catalogue/edits';
import { unmappedPrices } from '../catalogue/mapping';
import { addImpact, type Impact, noImpact } from '../entitlement/impact';
import { currentRules, type Policy, type Rules } from './rules';
import { grantView, subscriptionView } from '../entitlement/views';
import { publishGrants, publishSubscriptions } from '../feed/publish';
import { type Lock, withLock } from '../lock';
import { verdictOnPrices } from '../journal/states';
import { verdictsWrite } from '../journal/write';
import type { StoredSubscription } from '../mirror/subscription-store';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Write } from '../../platform/sql';
import { changed, keepGrantedPlans, type RulesChange, touched } from './proposal';

/** Computed by the code that a save would run, and writes nothing. */
export async function previewRules(environment: Environment, change: RulesChange): Promise<Impact> {
  const before = await currentRules(environment);
  const after = changed(before, change);
  await keepGrantedPlans(db(), environment, before, after);
  const impact = noImpact();
  const now = Date.now();
  for await (const page of touched(db(), environment, before, after)) {
    for (const stored of page) addImpact(impact, asOf(stored.view, now), subscriptionView(stored, after, now));
  }
  for (const grant of await db().grant.findMany({ where: { environment, expires_at: { not: null } } })) {
    addImpact(impact, grantView(grant, before, now), grantView(grant, after, now));
  }
  return impact;
}

function describePolicy({ trusted_account_key, trusted_resource_key, past_due_days }: Policy): string {
  const keys = [trusted_account_key, trusted_resource_key].filter(Boolean).join(', ');
  return `Past-due limit: ${past_due_days === null ? 'none' : `${past_due_days} days`}. Trusted keys: ${keys || 'none'}`;
}

/** Payers whose price has left its plan need attention now, and not at their next event, which may be a year away. */
async function newlyUnmapped({ tx, environment, rules }: Lock, page: StoredSubscription[]): Promise<Write> {
  const verdicts = page.flatMap(({ state, view, provenance }) => {
    const unmapped = unmappedPrices(rules.mapping, state.items);
    const worse = unmapped.some((id) => !view.unmapped_price_ids.includes(id));
    return worse && state.status !== 'canceled' && provenance.decided_by
      ? [{ event_id: provenance.decided_by, ...verdictOnPrices(unmapped) }]
      : [];
  });
  if (verdicts.length === 0) return null;
  const voided = await tx.event.findMany({
    where: { environment, voided: true, event_id: { in: verdicts.map(({ event_id }) => event_id) } },
  });
  return verdictsWrite(
    environment,
    verdicts.filter((verdict) => !voided.some(({ event_id }) => event_id === verdict.event_id)),
  );
}

/** The new rules and every answer they change commit together. */
export function changeRules(scope: Scope, change: RulesChange): Promise<Rules> {
  const { environment } = scope;
  const cause = 'policy' in change ? 'policy' : 'catalogue';
  return withLock(environment, async (lock) => {
    const before = lock.rules;
    const after = changed(before, change);
    const essence = ({ catalogue, policy, fromSite }: Rules): string => JSON.stringify([catalogue, policy, fromSite]);
    // Sites push their catalogue at every deploy.
    if (essence(before) === essence(after)) return before;

    await keepGrantedPlans(lock.tx, environment, before, after);
    lock.rules = after;
    await lock.tx
      .$executeRaw`UPDATE environments SET catalogue = ${JSON.stringify(after.catalogue)}::json WHERE environment = ${environment}::environment`;
    await lock.tx.environmentSettings.update({
      where: { environment },
      data: { ...after.policy, catalogue_from_site: after.fromSite, rules_revision: randomUUID() },
    });
    for await (const page of touched(lock.tx, environment, before, after)) {
      await publishSubscriptions(
        lock,
        page.map((stored) => ({ subscription: stored, stored, cause })),
        [await newlyUnmapped(lock, page)],
      );
    }
    await publishGrants(lock, await lock.tx.grant.findMany({ where: { environment } }), cause);
    await audit(
      lock.tx,
      scope,
      `${cause}.changed`,
      null,
      cause === 'policy' ? describePolicy(after.policy) : describeChange(before.catalogue, after.catalogue),
    );
    return after;
  });
}

export function takeBackCatalogue(scope: Scope): Promise<void> {
  const { environment } = scope;
  return withLock(environment, async ({ tx }) => {
    await tx.environmentSettings.update({
      where: { environment },
      data: { catalogue_from_site: false, rules_revision: randomUUID() },
    });
    await audit(tx, scope, 'catalogue.taken_back');
  });
}

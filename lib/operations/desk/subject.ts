import type { Answer, GrantView, PurchaseView, Question, SubscriptionView } from '../../../client/src/types';
import type { Grant } from '../../billing/grants/grants';
import { isIgnored, type Target, targetOf } from '../../billing/catalogue/mapping';
import { type NamedPrice, pricesById } from '../../billing/catalogue/prices';
import { askOne } from '../../billing/entitlement/ask';
import { currentRules, type Rules } from '../../billing/rules/rules';
import { eventsMatching, NEEDS_ATTENTION } from '../../billing/journal/filter';
import { type Finding, listFindings, MISMATCH_KINDS, REVIEW_KINDS } from '../../billing/journal/findings';
import { findEvent, type JournalEvent, selectEvents } from '../../billing/journal/read';
import { linkOf, type LinkSource } from '../../billing/links/claims';
import { type Customer, loadCustomers } from '../../billing/mirror/customer-store';
import { loadPayments } from '../../billing/mirror/payment-store';
import { loadSubscriptions } from '../../billing/mirror/subscription-store';
import { selectPurchases, type StoredPurchase } from '../../billing/purchases/purchase-store';
import { db } from '../../platform/database';
import { type Environment, otherEnvironment } from '../../platform/environment';
import { sql } from '../../platform/sql';
import { emailIs } from './matching';
import { type Hit, lookalikes } from './search';
import { readTimeline, type Timeline } from './timeline';

export interface SubscriptionFile {
  view: SubscriptionView;
  items: { price: NamedPrice; quantity: number; target: Target | undefined }[];
  linkSource: LinkSource | null;
  invoiced: boolean;
}

export interface PurchaseFile extends StoredPurchase {
  /** Null while its price is in no plan. */
  view: PurchaseView | null;
  price: NamedPrice;
  ignored: boolean;
  linkSource: LinkSource | null;
}

/** All that support needs to know of a customer, an account or a subscription. */
export interface SubjectDetails {
  answer: Answer;
  decidingEvent: JournalEvent | undefined;
  rules: Rules;
  customers: Map<string, Customer>;
  subscriptions: SubscriptionFile[];
  /** Newest first, with those that grant nothing. */
  purchases: PurchaseFile[];
  grants: (Grant & { now: GrantView })[];
  findings: Finding[];
  /** Events of theirs that failed or could not be used. */
  stuck: JournalEvent[];
  timeline: Timeline;
}

const MOST_PURCHASES = 200;

async function readPurchases(
  environment: Environment,
  { account, customer_id }: Question,
  answer: Answer,
  rules: Rules,
): Promise<PurchaseFile[]> {
  if (account === undefined && customer_id === undefined) return [];
  const theirs = account === undefined ? sql`customer_id = ${customer_id}` : sql`account = ${account}`;
  const rows = await selectPurchases(
    db(),
    environment,
    sql`${theirs} ORDER BY billed_at DESC, id DESC LIMIT ${MOST_PURCHASES}`,
  );
  const [payments, prices] = await Promise.all([
    loadPayments(
      db(),
      environment,
      rows.map(({ transaction_id }) => transaction_id),
    ),
    pricesById(
      environment,
      rows.map(({ price_id }) => price_id),
    ),
  ]);
  return rows.map((row) => ({
    ...row,
    view: answer.purchases.find(({ id }) => id === row.id) ?? null,
    price: prices.get(row.price_id) as NamedPrice,
    ignored: isIgnored(rules.mapping, row),
    linkSource: linkOf(payments.get(row.transaction_id)?.provenance.claims ?? {}, rules.policy)?.source ?? null,
  }));
}

export async function readSubject(environment: Environment, question: Question): Promise<SubjectDetails> {
  const [answer, rules] = await Promise.all([askOne(environment, question), currentRules(environment)]);
  const ids = answer.subscriptions.map(({ id }) => id);
  const customerId = question.customer_id ?? null;
  const purchases = await readPurchases(environment, question, answer, rules);
  const [stored, customers, grants, findings, stuck, timeline] = await Promise.all([
    loadSubscriptions(db(), environment, ids, { lock: false }),
    loadCustomers(db(), environment, [
      customerId ?? '',
      ...[...answer.subscriptions, ...purchases].flatMap(({ customer_id }) => customer_id ?? []),
    ]),
    db().grant.findMany({ where: { id: { in: answer.grants.map(({ id }) => id) } }, orderBy: { id: 'desc' } }),
    listFindings(environment, { kinds: [...MISMATCH_KINDS, ...REVIEW_KINDS], subjectIds: ids }, undefined, 50),
    selectEvents(
      sql`${eventsMatching(environment, {})} AND ${NEEDS_ATTENTION} AND state <> 'unmapped'
      AND (subscription_id = ANY(${ids}::text[]) OR customer_id = ${customerId}::text)`,
      5,
    ),
    readTimeline(
      environment,
      [...ids, ...[...purchases, ...answer.grants].map(({ id }) => id)],
      purchases.map(({ transaction_id }) => transaction_id),
      customerId,
    ),
  ]);
  const decider = stored.get(answer.decided_by ?? '')?.provenance.decided_by;
  const [prices, decidingEvent] = await Promise.all([
    pricesById(
      environment,
      [...stored.values()].flatMap(({ state }) => state.items.map(({ price_id }) => price_id)),
    ),
    decider ? findEvent(environment, decider) : undefined,
  ]);
  const subscriptions = answer.subscriptions.toReversed().map((view): SubscriptionFile => {
    const held = stored.get(view.id);
    return {
      view,
      items: (held?.state.items ?? []).map((item) => ({
        price: prices.get(item.price_id) as NamedPrice,
        quantity: item.quantity,
        target: targetOf(rules.mapping, item),
      })),
      linkSource: (held && linkOf(held.provenance.claims, rules.policy)?.source) ?? null,
      invoiced: held?.state.collection_mode === 'manual',
    };
  });
  return {
    answer,
    decidingEvent,
    rules,
    customers,
    subscriptions,
    purchases,
    stuck,
    timeline,
    grants: grants.map((grant) => ({ ...grant, now: answer.grants.find(({ id }) => id === grant.id) as GrantView })),
    findings: findings.rows,
  };
}

/** Where else this person may have paid: under another email, or in the other environment. */
export async function paidElsewhere(environment: Environment, { id, email, name }: Customer): Promise<Hit[]> {
  const other = otherEnvironment(environment);
  const [similar, twins] = await Promise.all([
    lookalikes(environment, { email, name }),
    email
      ? db().$queryRaw<{ id: string }[]>(
          sql`SELECT id FROM customers WHERE environment = ${other}::environment AND ${emailIs(email)}`,
        )
      : [],
  ]);
  const candidates = [
    ...twins.map((twin): Hit => ({
      kind: 'customer',
      environment: other,
      id: twin.id,
      title: email ?? '',
      detail: 'same email',
    })),
    ...similar.filter((hit) => hit.id !== id),
  ];
  const answers = await Promise.all(candidates.map((hit) => askOne(hit.environment, { customer_id: hit.id })));
  return candidates.filter((_, index) => answers[index]?.entitled).slice(0, 3);
}

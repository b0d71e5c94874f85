import { uniqBy } from 'es-toolkit';
import type { Answer, GrantView, Holding, PurchaseView, Question, SubscriptionView } from '../../core/types';
import type { Grant } from '../../billing/grants/grants';
import { isIgnored, type Target, targetOf } from '../../billing/catalogue/mapping';
import { type NamedPrice, pricesById } from '../../billing/catalogue/prices';
import { ask, askOne } from '../../billing/entitlement/ask';
import { currentRules, type Rules } from '../../billing/rules';
import { type Finding, listFindings } from '../attention/findings';
import { type JournalEvent, selectEvents } from '../../billing/journal/read';
import { linkOf, type LinkSource } from '../../billing/mirror/claims';
import { loadOwners, type Owner } from '../../billing/mirror/owner';
import { type Customer, loadCustomers } from '../../billing/mirror/customer-store';
import { loadPayments } from '../../billing/mirror/payment-store';
import { loadSubscriptions } from '../../billing/mirror/subscription-store';
import { selectPurchases, type StoredPurchase } from '../../billing/purchases/purchase-store';
import { db } from '../../platform/db/database';
import type { Environment } from '../../platform/environment';
import { inEnvironment, sql } from '../../platform/db/sql';
import { formerHoldings } from './history';
import { answersAbout, heldIn, type Person, questionFor, withResources } from './person';
import { stillBilling } from './still-billing';
import { readTimeline, type Timeline } from './timeline';
import { STILL_MISSING } from '../attention/losses';

export interface SubscriptionFile {
  view: SubscriptionView;
  items: { price: NamedPrice; quantity: number; target: Target | undefined }[];
  linkSource: LinkSource | null;
  invoiced: boolean;
  /** The event that its state came from. */
  eventId: string | null;
}

export interface PurchaseFile extends StoredPurchase {
  /** Null while its price is in no plan. */
  view: PurchaseView | null;
  price: NamedPrice;
  ignored: boolean;
  linkSource: Owner['source'] | null;
}

/** All that support needs to know of a customer, an account or a subscription, and of the accounts that it pays for. */
export interface SubjectDetails {
  subject: Question;
  /** What a site may ask about them, the likeliest first. */
  questions: Question[];
  /** All that is in the answers to those. */
  holdings: Holding[];
  rules: Rules;
  customers: Map<string, Customer>;
  subscriptions: SubscriptionFile[];
  /** Newest first, with those that grant nothing. */
  purchases: PurchaseFile[];
  grants: (Grant & { now: GrantView })[];
  /** What has left their accounts, as it is now. */
  former: Holding[];
  stillBilling: SubscriptionView[];
  findings: Finding[];
  /** Events of theirs that failed or could not be used, and that the mirror lacks even if they were dismissed. */
  stuck: JournalEvent[];
  timeline: Timeline;
}

/** The most findings, and the most events that are stuck, that a page lists. */
const MOST_PROBLEMS = 5;

/** Grants come first and the newest first, with whatever gives access ahead of what does not. */
function holdingsIn(answers: Answer[]): Holding[] {
  const distinct = uniqBy(answers.flatMap(heldIn), ({ id }) => id);
  return distinct.reverse().sort((a, b) => Number(b.entitled) - Number(a.entitled));
}

interface Belongings {
  person: Person;
  holdings: Holding[];
  /** With those that grant nothing, which are in no answer. */
  purchases: StoredPurchase[];
  questions: Question[];
}

/** A customer's page, or an account's, has everything of each of its accounts, whoever paid for it. */
async function heldByPerson(environment: Environment, subject: Question): Promise<Belongings> {
  const { customer_id = null } = subject;
  const [asked = []] = customer_id
    ? await answersAbout(environment, [customer_id])
    : [[{ question: subject, answer: await askOne(environment, subject) }]];
  const questions = asked.map(({ question }) => question);
  const accounts = questions.flatMap(({ account }) => account ?? []);
  const purchases = await selectPurchases(
    db(),
    environment,
    sql`(customer_id = ${customer_id}::text OR account = ANY(${accounts}::text[])) ORDER BY paid_at DESC, id DESC`,
  );
  const holdings = holdingsIn(asked.map(({ answer }) => answer));
  const own = [...holdings, ...purchases].filter((each) => customer_id && each.customer_id === customer_id);
  return {
    person: { subject, ownIds: new Set(own.map(({ id }) => id)), accounts: new Set(accounts) },
    holdings,
    purchases,
    questions: withResources(questions, [...holdings, ...purchases]),
  };
}

/** A subscription's page has that subscription, and the grants of its account and of its customer. */
async function heldWithSubscription(environment: Environment, subject: Question): Promise<Belongings> {
  const [view] = (await askOne(environment, subject)).subscriptions;
  const answers = view ? await ask(environment, [questionFor(view), { customer_id: view.customer_id }]) : [];
  const holdings = holdingsIn(answers).filter(({ id, kind }) => id === view?.id || kind === 'grant');
  return {
    person: { subject, ownIds: new Set(holdings.map(({ id }) => id)), accounts: new Set() },
    holdings,
    purchases: [],
    questions: view ? [questionFor(view), subject] : [subject],
  };
}

async function purchaseFiles(
  environment: Environment,
  rows: StoredPurchase[],
  views: Map<string, Holding>,
  rules: Rules,
): Promise<PurchaseFile[]> {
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
  const owners = await loadOwners(db(), environment, [...payments.values()], rules.policy);
  return rows.map((row) => ({
    ...row,
    view: (views.get(row.id) as PurchaseView | undefined) ?? null,
    price: prices.get(row.price_id) as NamedPrice,
    ignored: isIgnored(rules.mapping, row),
    linkSource: owners.get(row.transaction_id)?.source ?? null,
  }));
}

async function subscriptionFiles(
  environment: Environment,
  views: SubscriptionView[],
  rules: Rules,
): Promise<SubscriptionFile[]> {
  const stored = await loadSubscriptions(
    db(),
    environment,
    views.map(({ id }) => id),
    { lock: false },
  );
  const prices = await pricesById(
    environment,
    [...stored.values()].flatMap(({ state }) => state.items.map(({ price_id }) => price_id)),
  );
  return views.map((view) => {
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
      eventId: held?.provenance.decided_by ?? null,
    };
  });
}

export async function readSubject(environment: Environment, subject: Question): Promise<SubjectDetails> {
  const rules = await currentRules(environment);
  const held = await (subject.subscription_id ? heldWithSubscription : heldByPerson)(environment, subject);
  const { person, holdings, questions } = held;
  const views = new Map(holdings.map((view) => [view.id, view]));
  const subscribed = holdings.filter((view) => view.kind === 'subscription');
  const ids = subscribed.map(({ id }) => id);
  const heldIds = [...new Set([...holdings, ...held.purchases].map(({ id }) => id))];
  const former = await formerHoldings(environment, person, heldIds);
  const [subscriptions, purchases, customers, grants, billing, findings, stuck, timeline] = await Promise.all([
    subscriptionFiles(environment, subscribed, rules),
    purchaseFiles(environment, held.purchases, views, rules),
    loadCustomers(db(), environment, [
      ...new Set([subject, ...holdings, ...held.purchases].flatMap(({ customer_id }) => customer_id ?? [])),
    ]),
    db().grant.findMany({
      where: { id: { in: holdings.filter(({ kind }) => kind === 'grant').map(({ id }) => id) } },
      orderBy: { id: 'desc' },
    }),
    stillBilling(environment, subscribed, subject.customer_id),
    listFindings(environment, { subjectIds: ids }, undefined, MOST_PROBLEMS),
    selectEvents(
      sql`${inEnvironment(environment)} AND event_id = ANY(ARRAY(SELECT event_id FROM events e
        WHERE ${inEnvironment(environment, 'unindexed')} AND (subscription_id = ANY(${ids}::text[]) OR customer_id = ${subject.customer_id ?? null}::text)
          AND (state IN ('failed', 'invalid') OR ${STILL_MISSING})))`,
      MOST_PROBLEMS,
    ),
    readTimeline(
      environment,
      person,
      subject.customer_id ?? (subject.subscription_id && subscribed[0]?.customer_id) ?? null,
      [...heldIds, ...former.map(({ id }) => id)],
      [...held.purchases, ...former.filter((view) => view.kind === 'purchase')].map((each) => each.transaction_id),
    ),
  ]);
  return {
    subject,
    questions,
    holdings,
    rules,
    customers,
    subscriptions,
    purchases,
    grants: grants.map((grant) => ({ ...grant, now: views.get(grant.id) as GrantView })),
    former,
    stillBilling: billing,
    findings: findings.rows,
    stuck,
    timeline,
  };
}

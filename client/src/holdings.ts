import { answer } from './answer.ts';
import type { Answer, Holding, Question, SubscriptionView } from './types.ts';

const NONE: readonly never[] = Object.freeze([]);

/** Most keys have one holding, and an array for each would cost a tenth of the replica's memory. */
type Index = Map<string, Holding | Holding[]>;

function under(index: Index, key: string): readonly Holding[] {
  const found = index.get(key);
  return found === undefined ? NONE : Array.isArray(found) ? found : [found];
}

function reindex(index: Index, key: string | null, id: string, holding?: Holding): void {
  if (key === null) return;
  const list = under(index, key)
    .filter((other) => other.id !== id)
    .concat(holding ?? []);
  if (list[0]) index.set(key, list.length === 1 ? list[0] : list);
  else index.delete(key);
}

function isSubscription(holding: Holding): holding is SubscriptionView {
  return 'status' in holding;
}

/** Every subscription and grant, by each thing that a question can name. */
export class Holdings {
  readonly #byId = new Map<string, Holding>();
  readonly #byCustomer: Index = new Map();
  readonly #byAccount: Index = new Map();
  readonly #lists = new Map<string, unknown>();

  all(): Holding[] {
    return [...this.#byId.values()];
  }

  put(given: Holding): void {
    // Frozen, because answers hand these out and a caller's change would alter every later answer.
    const holding = Object.freeze({
      ...given,
      plans: this.#share(given.plans),
      features: this.#share(given.features),
      ...(isSubscription(given) && { unmapped_price_ids: this.#share(given.unmapped_price_ids) }),
    });
    const { id } = holding;
    const old = this.#byId.get(id);
    if (old && old.customer_id !== holding.customer_id) reindex(this.#byCustomer, old.customer_id, id);
    if (old && old.account !== holding.account) reindex(this.#byAccount, old.account, id);
    reindex(this.#byCustomer, holding.customer_id, id, holding);
    reindex(this.#byAccount, holding.account, id, holding);
    this.#byId.set(id, holding);
  }

  answer(question: Question, now: number): Answer {
    const { customer_id, account, subscription_id } = question;
    if (subscription_id !== undefined) {
      const found = this.#byId.get(subscription_id);
      return answer(question, found && isSubscription(found) ? [found] : NONE, NONE, now);
    }
    const held =
      customer_id === undefined ? under(this.#byAccount, account ?? '') : under(this.#byCustomer, customer_id);
    if (held.every(isSubscription)) return answer(question, held, NONE, now);
    return answer(
      question,
      held.filter(isSubscription),
      held.filter((holding) => !isSubscription(holding)),
      now,
    );
  }

  /** Thousands of subscriptions have the same plans, so they share one list. */
  #share<T>(list: T[]): T[] {
    const key = JSON.stringify(list);
    if (!this.#lists.has(key)) this.#lists.set(key, list);
    return this.#lists.get(key) as T[];
  }
}

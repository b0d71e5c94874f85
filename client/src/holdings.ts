import { answer } from './answer.ts';
import { withKind } from './kind.ts';
import type { Answer, GrantView, Holding, Question, SubscriptionView } from './types.ts';

const NONE: readonly never[] = [];

/** Answers and `onChange` hand out the stored holdings themselves, so a site must not be able to change one. */
function deepFreeze<T extends object>(value: T): T {
  for (const each of Object.values(value) as unknown[])
    if (typeof each === 'object' && each !== null && !Object.isFrozen(each)) deepFreeze(each);
  return Object.freeze(value);
}

/** Most keys have one holding, and an array for each would cost memory and a cache miss at every check. */
class Index<T extends Holding> {
  readonly #entries = new Map<string, T | T[]>();

  under(key: string): readonly T[] {
    const found = this.#entries.get(key);
    return found === undefined ? NONE : Array.isArray(found) ? found : [found];
  }

  move(holding: T, from: string | null | undefined, to: string | null): void {
    if (typeof from === 'string')
      this.#set(
        from,
        this.under(from).filter(({ id }) => id !== holding.id),
      );
    if (to !== null) this.#set(to, this.under(to).concat(holding));
  }

  #set(key: string, list: T[]): void {
    if (list[0]) this.#entries.set(key, list.length === 1 ? list[0] : list);
    else this.#entries.delete(key);
  }
}

class Table<T extends Holding> {
  readonly byId = new Map<string, T>();
  readonly #byCustomer = new Index<T>();
  readonly #byAccount = new Index<T>();

  put(holding: T): void {
    const old = this.byId.get(holding.id);
    this.#byCustomer.move(holding, old?.customer_id, holding.customer_id);
    this.#byAccount.move(holding, old?.account, holding.account);
    this.byId.set(holding.id, holding);
  }

  of({ customer_id, account }: Question): readonly T[] {
    if (customer_id !== undefined) return this.#byCustomer.under(customer_id);
    return account === undefined ? NONE : this.#byAccount.under(account);
  }
}

/** Every subscription and grant, by each thing that a question can name. */
export class Holdings {
  readonly #subscriptions = new Table<SubscriptionView>();
  readonly #grants = new Table<GrantView>();
  readonly #lists = new Map<string, unknown>();

  all(): Holding[] {
    return [...this.#subscriptions.byId.values(), ...this.#grants.byId.values()];
  }

  /** Keeps the object itself: as JSON.parse made it, it is smaller and quicker to read than any copy. */
  put(received: Holding): void {
    const holding = withKind<Holding>(received);
    holding.plans = this.#share(holding.plans);
    holding.features = this.#share(holding.features);
    if (holding.kind === 'grant') return this.#grants.put(deepFreeze(holding));
    holding.unmapped_price_ids = this.#share(holding.unmapped_price_ids);
    this.#subscriptions.put(deepFreeze(holding));
  }

  answer(question: Question, now: number): Answer {
    if (question.subscription_id === undefined)
      return answer(question, this.#subscriptions.of(question), this.#grants.of(question), now);
    const found = this.#subscriptions.byId.get(question.subscription_id);
    return answer(question, found ? [found] : NONE, NONE, now);
  }

  /** Thousands of subscriptions have the same plans, so they share one list. */
  #share<T>(list: T[]): T[] {
    const key = JSON.stringify(list);
    if (!this.#lists.has(key)) this.#lists.set(key, list);
    return this.#lists.get(key) as T[];
  }
}

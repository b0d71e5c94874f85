import { ulid } from 'ulid';
import { formatMicros } from '../../paddle/timestamp';
import { DAY } from '../../platform/time';
import {
  adjustmentPayload,
  customerPayload,
  type Entity,
  type Envelope,
  type Item,
  itemPayload,
  type Price,
  pricePayload,
  productPayload,
  type Subscription,
  subscriptionPayload,
  transactionPayload,
} from './payloads';
import type { Random } from './random';

export const PERIOD = 30 * DAY;

interface Purchase {
  quantity?: number;
  trialDays?: number;
  customData?: Record<string, unknown> | null;
}

function stamp(ms: number): string {
  return formatMicros(Math.round(ms * 1000));
}

/** A seller's account at Paddle. Each step happens at a time in milliseconds, and emits the events that Paddle's would. */
export class PaddleAccount {
  readonly products = new Map<string, Entity>();
  readonly prices = new Map<string, Price>();
  readonly customers = new Map<string, Entity>();
  readonly subscriptions = new Map<string, Subscription>();
  readonly destinations: Entity[] = [];
  readonly events: Envelope[] = [];
  private readonly lastPayments = new Map<string, Entity>();
  private invoices = 10_000;
  private taken = 0;

  constructor(private readonly random: Random = Math.random) {}

  newId(prefix: string, at: number): string {
    return `${prefix}_${ulid(Math.floor(at), this.random).toLowerCase()}`;
  }

  /** The events since the last call. */
  takeEvents(): Envelope[] {
    const events = this.events.slice(this.taken);
    this.taken = this.events.length;
    return events;
  }

  emit(at: number, event_type: string, data: Entity): void {
    this.events.push({
      event_id: this.newId('evt', at),
      event_type,
      occurred_at: stamp(at),
      notification_id: this.newId('ntf', at),
      data,
    });
  }

  addPrice(productName: string, name: string, amount: number, overrides: Partial<Price> = {}): Price {
    const at = Date.UTC(2025, 0, 1);
    const product =
      [...this.products.values()].find((each) => each.name === productName) ??
      productPayload(this.newId('pro', at), stamp(at), productName);
    const price = { ...pricePayload(this.newId('pri', at), stamp(at), product, name, amount), ...overrides };
    this.products.set(product.id, product);
    this.prices.set(price.id, price);
    return price;
  }

  addCustomer(at: number, email: string, name: string | null = null): string {
    const customer = customerPayload(this.newId('ctm', at), stamp(at), email, name);
    this.customers.set(customer.id, customer);
    this.emit(at, 'customer.created', customer);
    return customer.id;
  }

  changeCustomer(at: number, id: string, changes: Partial<Entity>): void {
    const customer = { ...(this.customers.get(id) as Entity), ...changes, updated_at: stamp(at) };
    this.customers.set(id, customer);
    this.emit(at, 'customer.updated', customer);
  }

  subscription(id: string): Subscription {
    return this.subscriptions.get(id) as Subscription;
  }

  /** Events that fire together carry one state, a few milliseconds apart. */
  change(at: number, id: string, changes: Partial<Subscription>, types = ['updated']): void {
    const subscription = { ...this.subscription(id), ...changes, updated_at: stamp(at) };
    this.subscriptions.set(id, subscription);
    types.forEach((type, index) => this.emit(at + 1 + index, `subscription.${type}`, subscription));
  }

  purchase(
    at: number,
    customerId: string,
    price: Price,
    { quantity = 1, trialDays, customData = null }: Purchase = {},
  ): string {
    const id = this.newId('sub', at);
    this.subscriptions.set(id, subscriptionPayload(id, stamp(at), customerId, [this.item(at, price, quantity)]));
    const period = this.period(at, trialDays ? trialDays * DAY : PERIOD);
    this.change(at, id, { ...period, status: trialDays ? 'trialing' : 'active', custom_data: customData }, [
      'created',
      trialDays ? 'trialing' : 'activated',
    ]);
    if (!trialDays) this.charge(at + 5, id, 'web');
    return id;
  }

  /** Paddle moves the period forward first and charges afterwards. */
  renew(at: number, id: string, { declined = false } = {}): void {
    const wasTrial = this.subscription(id).status === 'trialing';
    this.change(at, id, { ...this.period(at), status: 'active' }, wasTrial ? ['updated', 'activated'] : ['updated']);
    if (!declined) return this.charge(at + 5, id, 'subscription_recurring');
    this.emit(
      at + 5,
      'transaction.payment_failed',
      transactionPayload(this.newId('txn', at), stamp(at), this.subscription(id), 'subscription_recurring', null),
    );
    this.change(at + 10, id, { status: 'past_due' }, ['updated', 'past_due']);
  }

  recover(at: number, id: string): void {
    this.charge(at, id, 'subscription_recurring');
    this.change(at + 5, id, { status: 'active' }, ['updated', 'activated']);
  }

  changePrice(at: number, id: string, price: Price, quantity = 1): void {
    this.change(at, id, { items: [this.item(at, price, quantity)] });
  }

  scheduleCancel(at: number, id: string): void {
    const effective_at = this.subscription(id).current_billing_period?.ends_at ?? stamp(at);
    this.change(at, id, {
      scheduled_change: { action: 'cancel', effective_at, resume_at: null },
      next_billed_at: null,
    });
  }

  withdraw(at: number, id: string): void {
    this.change(at, id, { scheduled_change: null });
  }

  end(at: number, id: string, status: 'canceled' | 'paused' = 'canceled'): void {
    this.change(
      at,
      id,
      {
        status,
        [`${status}_at`]: stamp(at),
        current_billing_period: null,
        scheduled_change: null,
        next_billed_at: null,
      },
      ['updated', status],
    );
  }

  resume(at: number, id: string): void {
    this.change(at, id, { ...this.period(at), status: 'active', paused_at: null }, ['updated', 'resumed']);
  }

  refund(at: number, id: string, action = 'refund'): void {
    this.emit(
      at,
      'adjustment.updated',
      adjustmentPayload(this.newId('adj', at), stamp(at), this.lastPayments.get(id) as Entity, action),
    );
  }

  private item(at: number, price: Price, quantity: number): Item {
    return itemPayload(stamp(at), price, this.products.get(price.product_id), quantity);
  }

  private period(at: number, length = PERIOD): Partial<Subscription> {
    return {
      current_billing_period: { starts_at: stamp(at), ends_at: stamp(at + length) },
      next_billed_at: stamp(at + length),
    };
  }

  private charge(at: number, id: string, origin: string): void {
    const transaction = transactionPayload(
      this.newId('txn', at),
      stamp(at),
      this.subscription(id),
      origin,
      `325-${(this.invoices += 1)}`,
    );
    this.lastPayments.set(id, transaction);
    this.emit(at, 'transaction.completed', transaction);
  }
}

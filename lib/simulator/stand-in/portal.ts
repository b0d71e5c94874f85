import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { PaddleAccount } from './account';
import { paddleError, type Reply } from './reply';

const requestSchema = z.strictObject({ subscription_ids: z.array(z.string()).max(25).optional() });

const TITLES = new Map([
  ['overview', 'Customer portal'],
  ['cancel_subscription', 'Cancel subscription'],
  ['update_subscription_payment_method', 'Update payment method'],
]);

/** Paddle's customer portal: the route that makes a session, and a page for its links to open. */
export class Portal {
  private readonly customerByToken = new Map<string, string>();

  createSession(account: PaddleAccount, customer_id: string, body: unknown, origin: string): Reply {
    const request = requestSchema.safeParse(body).data;
    if (!request) return paddleError(400, 'bad_request');
    const ids = request.subscription_ids ?? [];
    if (
      !account.customers.has(customer_id) ||
      ids.some((id) => account.subscriptions.get(id)?.customer_id !== customer_id)
    )
      return paddleError(404, 'not_found');
    const token = `pga_${randomUUID()}`;
    this.customerByToken.set(token, customer_id);
    const link = (query: Record<string, string>): string =>
      `${origin}/portal?${new URLSearchParams({ ...query, token })}`;
    const subscriptions = ids.map((id) => ({
      id,
      cancel_subscription: link({ action: 'cancel_subscription', subscription_id: id }),
      update_subscription_payment_method: link({ action: 'update_subscription_payment_method', subscription_id: id }),
    }));
    const data = {
      id: account.newId('cpls', Date.now()),
      customer_id,
      urls: { general: { overview: link({ action: 'overview' }) }, subscriptions },
      created_at: new Date().toISOString(),
    };
    return { status: 201, body: { data, meta: { request_id: randomUUID() } } };
  }

  /** Only ids and fixed words go into the page, so nothing needs escaping. */
  page({ searchParams }: URL): Reply {
    const customer = this.customerByToken.get(searchParams.get('token') ?? '');
    const title = TITLES.get(searchParams.get('action') ?? '');
    if (!customer || !title) return paddleError(404, 'not_found');
    const html = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>${title}</title>
      <main style="font: 1rem/1.5 system-ui; max-width: 32rem; margin: 4rem auto; padding: 0 1rem"><h1>${title}</h1>
      <p>Signed in as <code>${customer}</code>.</p>
      <p>This page stands in for Paddle’s portal, where buyers change their card, download invoices and cancel.</p></main></html>`;
    return { status: 200, html };
  }
}

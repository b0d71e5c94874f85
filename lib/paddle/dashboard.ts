import type { Environment } from '../platform/environment';

const SECTIONS = { subscription: 'subscriptions-v2', customer: 'customers-v2', transaction: 'transactions-v2' };

export function dashboardUrl(environment: Environment, kind: keyof typeof SECTIONS, id: string): string {
  const host = environment === 'sandbox' ? 'sandbox-vendors.paddle.com' : 'vendors.paddle.com';
  return `https://${host}/${SECTIONS[kind]}/${encodeURIComponent(id)}`;
}

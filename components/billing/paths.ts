const FOLDERS = { customer: 'customers', subscription: 'subscriptions', event: 'events' };

/** An account may be any text, such as "..", so it cannot be part of a path. */
export function pathOf(environment: string, kind: keyof typeof FOLDERS | 'account', id: string): string {
  return kind === 'account'
    ? `/${environment}/account?id=${encodeURIComponent(id)}`
    : `/${environment}/${FOLDERS[kind]}/${encodeURIComponent(id)}`;
}

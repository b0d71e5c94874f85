import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { PATH_HEADER } from '../../admin/auth/landing';
import { config } from '../../platform/config';

const FOR_PROGRAMS = /^\/(paddle\/webhook\/|api\/(v1\/|ping|health)|_next\/static\/)/;

function contentPolicy(nonce: string, dev: boolean): string {
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${dev ? " 'unsafe-eval'" : ''}`,
    // Charts and toasts position themselves with inline styles.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ');
}

export function secureHeaders(request: IncomingMessage, response: ServerResponse, dev: boolean): void {
  response.setHeader('x-content-type-options', 'nosniff');
  if (FOR_PROGRAMS.test(request.url ?? '')) return;

  request.headers[PATH_HEADER] = request.url;
  const origin = new URL(config().OARLOCK_URL);
  const policy = contentPolicy(randomBytes(16).toString('base64'), dev);
  // Next takes the nonce for its scripts from the request.
  request.headers['content-security-policy'] = policy;
  response.setHeader('content-security-policy', policy);
  response.setHeader('x-frame-options', 'DENY');
  response.setHeader('referrer-policy', 'same-origin');
  response.setHeader('x-robots-tag', 'noindex');
  if (origin.protocol === 'https:') response.setHeader('strict-transport-security', 'max-age=31536000');
  // Next refuses an action whose Origin is not its host, and many proxies rewrite the host.
  if (request.headers.origin === origin.origin) request.headers['x-forwarded-host'] = origin.host;
}

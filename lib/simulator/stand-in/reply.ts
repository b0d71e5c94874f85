import { randomUUID } from 'node:crypto';

export interface Reply {
  status: number;
  body?: unknown;
  /** A page, in place of a JSON body. */
  html?: string;
  headers?: Record<string, string>;
}

export function paddleError(status: number, code: string, headers?: Record<string, string>): Reply {
  const error = {
    type: status < 500 ? 'request_error' : 'api_error',
    code,
    detail: code.replaceAll('_', ' '),
    documentation_url: `https://developer.paddle.com/errors/shared/${code}`,
  };
  return { status, headers, body: { error, meta: { request_id: randomUUID() } } };
}

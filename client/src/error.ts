/**
 * "I don't know", which is never reported as "no". `code` is one of the API's, or `unreachable`, `timeout`,
 * `not_synced` or `too_old`.
 */
export class OarlockError extends Error {
  override readonly name = 'OarlockError';

  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

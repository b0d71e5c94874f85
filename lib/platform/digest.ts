import { sha256 } from './crypto';

/**
 * Sums up what a preview showed. A confirmation carries it back, and goes ahead only if a fresh preview has the same
 * digest. It is no secret: it guards against a change in between, and not against the person.
 */
export function digestOf(...effect: unknown[]): string {
  return sha256(JSON.stringify(effect)).slice(0, 32);
}

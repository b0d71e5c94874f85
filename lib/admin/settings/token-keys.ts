// The keys of checkout tokens. A token lasts as long as its subscription, so a key outlives the secret that it came from.
import { decrypt, keyFor } from '../../platform/crypto';
import { type Environment, ENVIRONMENTS } from '../../platform/environment';
import { shared } from '../../platform/shared';

interface FormerKey {
  environment: Environment;
  hex: string;
}

function former(): { keys: FormerKey[] } {
  return shared('former token keys', () => ({ keys: [] }));
}

function opened(stored: string | null): FormerKey[] {
  return stored ? (JSON.parse(decrypt(stored)) as FormerKey[]) : [];
}

export function tokenKey(environment: Environment): Buffer {
  return keyFor(`checkout token ${environment}`);
}

/** Called with each load of the credentials, which every writer waits for, so that reading a token needs no query. */
export function holdFormerTokenKeys(stored: string | null): void {
  former().keys = opened(stored);
}

export function acceptedTokenKeys(environment: Environment): Buffer[] {
  const keys = former().keys.filter((key) => key.environment === environment);
  return [tokenKey(environment), ...keys.map(({ hex }) => Buffer.from(hex, 'hex'))];
}

/** What to encrypt and store when the present secret is replaced. */
export function withPresentTokenKeys(stored: string | null): string {
  const present = ENVIRONMENTS.map((environment) => ({ environment, hex: tokenKey(environment).toString('hex') }));
  return JSON.stringify([...present, ...opened(stored)]);
}

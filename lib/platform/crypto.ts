import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { config } from './config';
import { readSecretFile } from './secret-file';
import { forgetShared, shared } from './shared';

/** Each purpose has its own key, all derived from the secret. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, 'oarlock', purpose, 32));
}

/**
 * The secret is read once, so a rotation cannot leave a running process with keys from two of them. A process that
 * was given none makes one up, and so behaves as under any wrong secret.
 */
export function keyFor(purpose: string): Buffer {
  const { secret, keys } = shared('keys', () => ({
    secret: config().OARLOCK_SECRET ?? readSecretFile() ?? randomToken(),
    keys: new Map<string, Buffer>(),
  }));
  let key = keys.get(purpose);
  if (!key) keys.set(purpose, (key = deriveKey(secret, purpose)));
  return key;
}

export function forgetKeys(): void {
  forgetShared('keys');
}

export function signWith(key: Buffer, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}

export function sign(purpose: string, text: string): string {
  return signWith(keyFor(purpose), text);
}

const ENCRYPTION = 'encryption';

/** What is stored goes through `encryptToStore`, which makes sure that the secret is still the database's. */
export function encrypt(text: string, secret?: string): string {
  const key = secret ? deriveKey(secret, ENCRYPTION) : keyFor(ENCRYPTION);
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString('base64url');
}

export function decrypt(text: string): string {
  const bytes = Buffer.from(text, 'base64url');
  const decipher = createDecipheriv('aes-256-gcm', keyFor(ENCRYPTION), bytes.subarray(0, 12));
  decipher.setAuthTag(bytes.subarray(12, 28));
  return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString();
}

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

export function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

export function randomToken(): string {
  return randomBytes(24).toString('base64url');
}

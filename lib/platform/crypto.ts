import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { config } from './config';
import { shared } from './shared';

export function secretFile(): string {
  return join(/* turbopackIgnore: true */ config().OARLOCK_DATA_DIR, 'secret');
}

function generatedSecret(): string {
  const file = secretFile();
  if (!existsSync(/* turbopackIgnore: true */ file)) {
    mkdirSync(config().OARLOCK_DATA_DIR, { recursive: true, mode: 0o700 });
    // Linking is atomic, so instances that start together all read the first one's whole secret.
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(/* turbopackIgnore: true */ file, 'utf8').trim();
}

/** Each purpose has its own key, all derived from OARLOCK_SECRET. */
export function keyFor(purpose: string): Buffer {
  return shared(`key ${purpose}`, () =>
    Buffer.from(hkdfSync('sha256', config().OARLOCK_SECRET ?? generatedSecret(), 'oarlock', purpose, 32)),
  );
}

export function sign(purpose: string, text: string): string {
  return createHmac('sha256', keyFor(purpose)).update(text).digest('base64url');
}

export function encrypt(text: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', keyFor('encryption'), nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString('base64url');
}

export function decrypt(text: string): string {
  const bytes = Buffer.from(text, 'base64url');
  const decipher = createDecipheriv('aes-256-gcm', keyFor('encryption'), bytes.subarray(0, 12));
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

import { createHmac, timingSafeEqual } from 'node:crypto';

export interface Signature {
  /** Seconds, as written, since the text is what was signed. */
  ts: string;
  digests: Buffer[];
}

function digest(secret: string, ts: string, body: Uint8Array | string): Buffer {
  return createHmac('sha256', secret).update(`${ts}:`).update(body).digest();
}

/** Parts may come in any order, and those we do not know are passed over. */
export function parseSignature(header: string): Signature | null {
  const times: string[] = [];
  const digests: Buffer[] = [];
  for (const part of header.split(';').map((text) => text.trim())) {
    if (part.startsWith('ts=')) times.push(part.slice(3));
    else if (/^h1=[0-9a-fA-F]{64}$/.test(part)) digests.push(Buffer.from(part.slice(3), 'hex'));
  }
  const [ts = ''] = times;
  return times.length === 1 && /^\d{1,13}$/.test(ts) && digests.length > 0 ? { ts, digests } : null;
}

export function isSignedWith(secret: string, signature: Signature, body: Uint8Array): boolean {
  const expected = digest(secret, signature.ts, body);
  return signature.digests.some((given) => timingSafeEqual(given, expected));
}

export function signatureHeader(secret: string, body: Uint8Array | string, at = Date.now()): string {
  const ts = String(Math.floor(at / 1000));
  return `ts=${ts};h1=${digest(secret, ts, body).toString('hex')}`;
}

import { parseJson } from '../../paddle/event';
import { signatureHeader } from '../../paddle/signature';
import { SECOND } from '../../platform/time';

export interface Delivered {
  status: number;
  outcome: string | undefined;
  text: string;
}

/** As Paddle does it: signed afresh, no redirects, and five seconds to answer. */
export async function deliver(url: string, secret: string, body: Buffer | string): Promise<Delivered> {
  const response = await fetch(url, {
    method: 'POST',
    body: body as BodyInit,
    headers: { 'content-type': 'application/json', 'paddle-signature': signatureHeader(secret, body) },
    redirect: 'manual',
    signal: AbortSignal.timeout(5 * SECOND),
  });
  const text = await response.text();
  return {
    status: response.status,
    text,
    outcome: (parseJson(Buffer.from(text)) as { outcome?: string } | undefined)?.outcome,
  };
}

import type { RejectionReason } from '../journal/rejections';
import { isSignedWith, parseSignature, type Signature } from '../../paddle/signature';
import type { Environment } from '../../platform/environment';
import type { Credentials } from '../../admin/settings/credentials';

export interface Refusal {
  reason: RejectionReason;
  detail: string;
}

export function readSignature(header: string | null): Signature | Refusal {
  if (!header)
    return {
      reason: 'missing',
      detail: 'No Paddle-Signature header. If Paddle sent it, a proxy is removing the header.',
    };
  return (
    parseSignature(header) ?? {
      reason: 'malformed',
      detail: 'The Paddle-Signature header is not in Paddle’s format, so Paddle did not send it.',
    }
  );
}

/** The time is checked after the signature, so that a forged request cannot make the admin suspect the clock. */
export function verify(
  { destinations, toleranceSeconds }: Credentials,
  environment: Environment,
  signature: Signature,
  body: Uint8Array,
  now: number,
): { destinationId: string } | Refusal {
  const signer = (here: boolean): (typeof destinations)[number] | undefined =>
    destinations.find(
      (each) => (each.environment === environment) === here && isSignedWith(each.secret, signature, body),
    );

  const destination = signer(true);
  if (!destination) {
    const other = signer(false)?.environment;
    return other
      ? {
          reason: 'other_environment',
          detail: `Signed with the ${other} secret. In Paddle, change that destination’s URL to end in /${other}.`,
        }
      : {
          reason: 'wrong_secret',
          detail:
            'Signed with a secret that no active destination has. Copy the secret from Paddle again, and check that no proxy changes the body.',
        };
  }
  const skew = Number(signature.ts) - Math.floor(now / 1000);
  if (Math.abs(skew) <= toleranceSeconds[environment]) return { destinationId: destination.id };
  return skew > 0
    ? {
        reason: 'ahead',
        detail: `Signed ${skew} s ahead of this server’s clock. Set the clock right, or raise the tolerance.`,
      }
    : {
        reason: 'behind',
        detail: `Signed ${-skew} s behind this server’s clock. Set the clock right, or raise the tolerance.`,
      };
}

import type { RejectionReason } from '../journal/rejections';
import { isSignedWith, parseSignature, type Signature } from '../../paddle/signature';
import type { Environment } from '../../platform/environment';
import type { Credentials, SigningSecret } from '../../admin/settings/credentials';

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

/** Why a signature matches none of this environment's active secrets. */
function whyUnverified(
  { destinations, revoked }: Credentials,
  signed: (by: SigningSecret) => boolean,
  environment: Environment,
): Refusal {
  const other = destinations.find((each) => each.environment !== environment && signed(each))?.environment;
  if (other)
    return {
      reason: 'other_environment',
      detail: `Signed with the ${other} secret. In Paddle, change that destination’s URL to end in /${other}.`,
    };
  const name = revoked.find(signed)?.name;
  if (name)
    return {
      reason: 'revoked_secret',
      detail: `Signed with the secret of “${name}”, which was revoked. Delete that destination in Paddle. If it has no replacement, create one there and add its secret here.`,
    };
  return {
    reason: 'wrong_secret',
    detail:
      'Signed with a secret that no active destination has. Copy the secret from Paddle again, unless you revoked it, and check that no proxy changes the body.',
  };
}

/** The time is checked after the signature, so that a forged request cannot make the admin suspect the clock. */
export function verify(
  known: Credentials,
  environment: Environment,
  signature: Signature,
  body: Uint8Array,
  now: number,
): { destinationId: string } | Refusal {
  const signed = ({ secret }: SigningSecret): boolean => isSignedWith(secret, signature, body);
  const destination = known.destinations.find((each) => each.environment === environment && signed(each));
  if (!destination) return whyUnverified(known, signed, environment);
  const skew = Number(signature.ts) - Math.floor(now / 1000);
  if (Math.abs(skew) <= known.toleranceSeconds[environment]) return { destinationId: destination.id };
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

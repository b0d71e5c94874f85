import { randomBytes } from 'node:crypto';
import { audit, type Scope } from '../../admin/audit';
import { withLock } from '../../billing/lock';
import { clearFindings } from '../../billing/journal/findings';
import { encrypt } from '../../platform/crypto';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import type { Endpoint as EndpointRow } from '../../platform/generated/client';
import { newId } from '../../platform/ids';
import { checkTarget } from '../../platform/post-json';
import { Problem } from '../../platform/problem';
import { WEBHOOK_TYPES } from './types';

export type Endpoint = Pick<EndpointRow, 'id' | 'url' | 'types' | 'failing_since' | 'created_at'>;

const SHOWN = { id: true, url: true, types: true, failing_since: true, created_at: true } as const;

function checkTypes(given: readonly unknown[]): string[] {
  const types = WEBHOOK_TYPES.filter((type) => given.includes(type));
  if (types.length === 0) throw new Problem('invalid_request', 'Choose at least one type.', 'types');
  return types;
}

/** Returns the signing secret, which is shown once. The endpoint hears of changes from now on. */
export function addEndpoint(
  scope: Scope,
  givenUrl: string,
  givenTypes: readonly unknown[] = WEBHOOK_TYPES,
): Promise<string> {
  const url = checkTarget(givenUrl.trim());
  // A fragment is never sent, so it does not make another endpoint.
  url.hash = '';
  const types = checkTypes(givenTypes);
  const secret = `whsec_${randomBytes(24).toString('base64')}`;
  return withLock(scope.environment, async ({ tx, environment, head }) => {
    if (await tx.endpoint.findFirst({ where: { environment, url: url.href } }))
      throw new Problem(
        'conflict',
        'That endpoint is already added, and would get every message twice. For a new secret, remove it first.',
        'url',
      );
    const { id } = await tx.endpoint.create({
      data: {
        id: newId('end'),
        environment,
        url: url.href,
        secret: encrypt(secret),
        cursor: head,
        types,
      },
    });
    await audit(tx, scope, 'endpoint.added', id, url.host);
    return secret;
  });
}

/** Messages that are already written stay as they are, and earlier changes of a new type are not sent. */
export async function setEndpointTypes(scope: Scope, id: string, givenTypes: readonly unknown[]): Promise<void> {
  const types = checkTypes(givenTypes);
  await db().$transaction(async (tx) => {
    const { count } = await tx.endpoint.updateMany({ where: { environment: scope.environment, id }, data: { types } });
    if (count === 0) throw new Problem('not_found', 'That endpoint has been removed.');
    await audit(tx, scope, 'endpoint.changed', id, types.join(', '));
  });
}

export async function findEndpoint(environment: Environment, id: string): Promise<Endpoint | null> {
  return db().endpoint.findFirst({ where: { environment, id }, select: SHOWN });
}

export async function removeEndpoint(scope: Scope, id: string): Promise<void> {
  const { environment } = scope;
  await db().$transaction(async (tx) => {
    if ((await tx.endpoint.deleteMany({ where: { environment, id } })).count === 0)
      throw new Problem('not_found', 'That endpoint is already removed.');
    await clearFindings(tx, environment, ['dead_endpoint'], [id]);
    await audit(tx, scope, 'endpoint.removed', id);
  });
}

export function listEndpoints(environment: Environment): Promise<Endpoint[]> {
  return db().endpoint.findMany({ where: { environment }, select: SHOWN, orderBy: { id: 'asc' } });
}

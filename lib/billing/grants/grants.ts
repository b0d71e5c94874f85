import { z } from 'zod';
import { audit, type Scope } from '../../admin/audit';
import { sendJob } from '../../platform/jobs';
import { now } from '../../platform/time';
import { publishGrants } from '../feed/publish';
import { withLock } from '../lock';
import { siteIdSchema } from '../links/tokens';
import { paddleId } from '../../paddle/fields';
import { formatDay } from '../../platform/format';
import { newId } from '../../platform/ids';
import { parse, Problem } from '../../platform/problem';
import { noteSchema, textSchema } from '../../platform/text';

export type { Grant } from '../../platform/generated/client';

const grantSchema = z
  .object({
    customer_id: paddleId.optional(),
    account: siteIdSchema.optional(),
    resource: siteIdSchema.optional(),
    plan: textSchema(100),
    note: noteSchema,
    ends_at: z.date('Choose the last day.').max(new Date('2200-01-01'), 'Choose an earlier last day.'),
  })
  .refine(({ customer_id, account }) => !customer_id !== !account, 'A grant is for a customer or for an account.')
  .refine(({ ends_at }) => ends_at > now(), 'The last day has passed.');

export async function createGrant(scope: Scope, input: z.input<typeof grantSchema>): Promise<string> {
  const terms = parse(grantSchema, input);
  const { environment, actor } = scope;
  return withLock(environment, async (lock) => {
    if (!lock.rules.mapping.plans.has(terms.plan))
      throw new Problem('invalid_request', `There is no plan "${terms.plan}".`);
    const grant = await lock.tx.grant.create({
      data: { ...terms, id: newId('grt'), environment, created_by: actor, view: {}, version: 0 },
    });
    await publishGrants(lock, [{ ...grant, view: undefined }], 'grant');
    await audit(
      lock.tx,
      { ...scope, now: lock.now },
      'grant.created',
      grant.id,
      `Plan ${grant.plan} until ${formatDay(grant.ends_at)}: ${grant.note}`,
    );
    await sendJob(lock.tx, 'expiry', { environment });
    return grant.id;
  });
}

export function revokeGrant(scope: Scope, id: string): Promise<void> {
  const { environment } = scope;
  return withLock(environment, async (lock) => {
    const [grant] = await lock.tx.grant.updateManyAndReturn({
      where: { id, environment, revoked_at: null },
      data: { revoked_at: lock.now },
    });
    if (!grant) throw new Problem('not_found', 'That grant is already revoked.');
    await publishGrants(lock, [grant], 'grant');
    await audit(lock.tx, { ...scope, now: lock.now }, 'grant.revoked', id, `Plan ${grant.plan}`);
  });
}

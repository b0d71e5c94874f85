import { loadRules, type Rules } from './rules/rules';
import { db, type Tx } from '../platform/database';
import type { Environment } from '../platform/environment';
import { shared } from '../platform/shared';
import { feedSignal } from '../platform/signals';
import { MINUTE } from '../platform/time';
import { requireSecret } from '../admin/settings/credentials';

export interface Lock {
  tx: Tx;
  environment: Environment;
  rules: Rules;
  hasErasures: boolean;
  /** The feed's last version. */
  head: number;
  now: Date;
}

/**
 * A transaction that holds its environment's row from the first statement. That one lock orders every writer:
 * a comparison and its write are atomic even for a row that does not exist yet, nothing deadlocks, the rules
 * cannot change underfoot, and feed versions commit in order, so a cursor never skips one.
 */
export async function withLock<T>(environment: Environment, work: (lock: Lock) => Promise<T>): Promise<T> {
  await requireSecret();
  const known = shared('rules', () => new Map<Environment, Rules>());
  let published = false;
  const result = await db().$transaction(
    async (tx) => {
      const [row] = await tx.$queryRaw<[{ head: number; rules_revision: string; has_erasures: boolean }]>`
        SELECT feed_head::float8 AS head, rules_revision, has_erasures FROM environments
        WHERE environment = ${environment}::environment FOR UPDATE`;
      let rules = known.get(environment);
      if (rules?.revision !== row.rules_revision) known.set(environment, (rules = await loadRules(tx, environment)));
      const lock = { tx, environment, rules, hasErasures: row.has_erasures, head: row.head, now: new Date() };
      const value = await work(lock);
      published = lock.head > row.head;
      return value;
    },
    // A catalogue change may republish every subscription. The database's own time-outs still catch a hang.
    { timeout: 10 * MINUTE },
  );
  if (published) feedSignal().emit('changed');
  return result;
}

import { type NamedPrice, pricesById } from '../../billing/catalogue/prices';
import { tallies, total } from '../../billing/journal/counts';
import { NEEDS_ATTENTION } from '../../billing/journal/filter';
import { ATTENTION_KINDS, countOpenFindings, REVIEW_KINDS } from '../../billing/journal/findings';
import { ATTENTION_STATES, type AttentionState, parseCause } from '../../billing/journal/states';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { sql } from '../../platform/sql';
import { now } from '../../platform/time';

export interface AttentionCounts {
  /** Events and findings that need attention. */
  open: number;
  /** Findings where money and access disagree. */
  review: number;
}

export interface AttentionItem {
  cause: string;
  state: AttentionState;
  title: string;
  count: number;
  price?: NamedPrice;
}

export async function countAttention(environment: Environment): Promise<AttentionCounts> {
  const [states, findings] = await Promise.all([tallies(environment, 'state'), countOpenFindings(environment)]);
  return {
    open: total(states, ATTENTION_STATES) + total(findings, ATTENTION_KINDS),
    review: total(findings, REVIEW_KINDS),
  };
}

/** Events that need attention, by cause, the commonest first. */
export async function listAttention(environment: Environment, limit: number): Promise<AttentionItem[]> {
  const causes = Object.entries(await tallies(environment, 'cause'))
    .slice(0, limit)
    .map(([cause, count]) => ({ cause, count, ...parseCause(cause) }));
  const prices = await pricesById(
    environment,
    causes.filter(({ state }) => state === 'unmapped').map(({ detail }) => detail),
  );
  return causes.map(({ detail, ...item }) => {
    const price = prices.get(detail);
    if (price) return { ...item, price, title: `${price.label} is in no plan` };
    return { ...item, title: item.state === 'failed' ? `Applying failed: ${detail}` : `Unusable event: ${detail}` };
  });
}

export async function spansOf(
  environment: Environment,
  causes: string[],
): Promise<Map<string, { first_at: Date; last_at: Date }>> {
  const rows = await db().$queryRaw<{ cause: string; first_at: Date; last_at: Date }[]>(sql`
    SELECT cause, min(received_at) AS first_at, max(received_at) AS last_at FROM events, unnest(causes) cause
    WHERE environment = ${environment}::environment AND ${NEEDS_ATTENTION} AND causes && ${causes}::text[] GROUP BY cause`);
  return new Map(rows.map((row) => [row.cause, row]));
}

/** The counts that an open page keeps current. */
export interface Pulse {
  at: number;
  attention: number;
  events: number;
}

export async function readPulse(environment: Environment): Promise<Pulse> {
  const at = now().getTime();
  const [{ open }, states] = await Promise.all([countAttention(environment), tallies(environment, 'state')]);
  return { at, attention: open, events: total(states) };
}

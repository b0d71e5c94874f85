import type { Holding } from '../../../client/src/types';

export interface Affected {
  id: string;
  customer_id: string | null;
  account: string | null;
  label?: string;
  gains: string[];
  loses: string[];
}

/** Who would gain and who would lose. It counts everyone, and names the first few of each. */
export interface Impact {
  gaining: number;
  losing: number;
  named: Affected[];
}

const MOST_NAMED = 50;

export function noImpact(): Impact {
  return { gaining: 0, losing: 0, named: [] };
}

function benefitsOf(view: Holding | undefined): string[] {
  if (!view?.entitled) return [];
  return [
    'access',
    ...view.plans.map(({ key }) => `plan ${key}`),
    ...view.features.map((feature) => `feature ${feature}`),
    ...(view.account ? [`account ${view.account}${view.resource ? ` (${view.resource})` : ''}`] : []),
  ];
}

export function addImpact(impact: Impact, before: Holding | undefined, after: Holding): void {
  const [had, has] = [benefitsOf(before), benefitsOf(after)];
  const gains = has.filter((benefit) => !had.includes(benefit));
  const loses = had.filter((benefit) => !has.includes(benefit));
  if (gains.length > 0) impact.gaining += 1;
  if (loses.length > 0) impact.losing += 1;
  if ((gains.length > 0 && impact.gaining <= MOST_NAMED) || (loses.length > 0 && impact.losing <= MOST_NAMED)) {
    impact.named.push({
      id: after.id,
      customer_id: after.customer_id,
      account: after.account ?? before?.account ?? null,
      gains,
      loses,
    });
  }
}

import type { Impact, ImpactTracker } from '../../billing/entitlement/impact';
import type { Mirror } from '../../billing/ingest/load';
import type { Subscription } from '../../billing/mirror/subscription';
import type { PaddleAccess } from '../../paddle/api';
import { formatNumber, plural } from '../../platform/format';

export const RUN_TITLES = {
  catch_up: 'Catch-up',
  full: 'Full comparison',
  force: 'Forced resync',
  preview: 'Preview',
  force_preview: 'Preview of a forced resync',
};

export function titleOfRun({ kind, report }: { kind: keyof typeof RUN_TITLES; report: Report }): string {
  return report.is_import ? 'Import' : RUN_TITLES[kind];
}

export const RESULTS = ['clean', 'healed', 'incomplete', 'not_checked'] as const;
export type Result = (typeof RESULTS)[number];
export type Stage = 'events' | 'subscriptions' | 'payments' | 'adjustments' | 'customers' | 'prices' | 'answers';

export interface Report {
  stage: Stage | null;
  /** Progress through the stage. Paddle does not always give a total. */
  done: number;
  total: number | null;
  pages: number;
  compared: number;
  fetched: number;
  added: number;
  corrected: number;
  ended: number;
  customers: number;
  unreadable: number;
  /** Payments and adjustments that were added or corrected. Absent where the run did not look at them. */
  payments?: number;
  /** The key may not read payments or adjustments, and no plan needed them. */
  payments_skipped?: boolean;
  /** Stored answers that did not follow the rules. Absent where the run did not look at them. */
  republished?: number;
  /** Rows that could not be read or saved. All are counted, and the first few named. */
  failed?: { count: number; named: { id: string; reason: string }[] };
  /** Subscriptions and customers that Paddle does not know, or of which the mirror claims to know better. */
  differing: number;
  /** The last subscription compared, where an interrupted run is taken up. */
  checkpoint: string | null;
  /** A digest of the API key that the run used. */
  key?: string;
  /** A full comparison with a key that has not finished one yet. */
  is_import?: boolean;
  ran_to_end: boolean;
  interrupted: boolean;
  /** In a preview, who would gain and lose. */
  impact?: Impact;
  /** In a real run, who did. */
  affected?: Impact;
  /** The digest of the preview that a person confirmed. A preview has it when the effect had changed since. */
  confirmed?: string;
  /** A catch-up that follows a preview, and so fetches even the events that Paddle may be about to deliver. */
  after_preview?: boolean;
}

/** What every stage of one reconciliation shares. */
export interface Pass {
  access: PaddleAccess;
  force: boolean;
  /** Set in a preview, which writes nothing: what the missing events would have made of the mirror. */
  preview?: Pick<Mirror, 'customers' | 'payments'> & { subscriptions: Map<string, Subscription> };
  impact: ImpactTracker;
  report: Report;
  onProgress?: (report: Report) => void;
}

export function emptyReport(): Report {
  return {
    stage: null,
    done: 0,
    total: null,
    pages: 0,
    compared: 0,
    fetched: 0,
    added: 0,
    corrected: 0,
    ended: 0,
    customers: 0,
    unreadable: 0,
    differing: 0,
    checkpoint: null,
    ran_to_end: false,
    interrupted: false,
  };
}

const MOST_FAILED_NAMED = 10;

export function noteFailedRow(report: Report, id: string, reason: string): void {
  const failed = (report.failed ??= { count: 0, named: [] });
  if ((failed.count += 1) <= MOST_FAILED_NAMED) failed.named.push({ id, reason: reason.replace(/\.$/, '') });
}

export function describeFailedRows({ count, named }: NonNullable<Report['failed']>): string {
  const rest = count > named.length ? [`and ${formatNumber(count - named.length)} more`] : [];
  const rows = [...named.map(({ id, reason }) => `${id}: ${reason}`), ...rest];
  return `${plural(count, 'row')} could not be reconciled, and the run carried on with the rest. ${rows.join('; ')}.`;
}

export function advance({ report, onProgress }: Pass, page: { rows: unknown[]; estimatedTotal: number | null }): void {
  report.pages += 1;
  report.done += page.rows.length;
  report.total ??= page.estimatedTotal;
  onProgress?.(report);
}

export type Healing = Pick<
  Report,
  'fetched' | 'added' | 'corrected' | 'ended' | 'customers' | 'payments' | 'republished' | 'is_import'
>;

/** Empty when nothing was healed. */
export function describeHealing({
  fetched,
  added,
  corrected,
  ended,
  customers,
  payments = 0,
  republished = 0,
  is_import,
}: Healing): string {
  const parts = [
    fetched > 0 && `fetched ${plural(fetched, is_import ? 'event' : 'missing event')}`,
    added > 0 && `added ${plural(added, 'subscription')}`,
    corrected > 0 && `corrected ${plural(corrected, 'subscription')}`,
    ended > 0 && `ended ${plural(ended, 'subscription')} that Paddle does not know`,
    customers > 0 && `updated ${plural(customers, 'customer')}`,
    payments > 0 && `brought ${plural(payments, 'payment or adjustment', 'payments or adjustments')} up to date`,
    republished > 0 && `rebuilt ${plural(republished, 'stored answer')}`,
  ];
  return new Intl.ListFormat('en-GB').format(parts.filter((part) => part !== false));
}

/** Empty when nobody's access changed. */
function describeAffected({ affected }: Report): string {
  if (!affected || affected.gaining + affected.losing === 0) return '';
  const who = (count: number): string => (count === 0 ? 'nobody' : plural(count, 'customer'));
  return ` Gained access: ${who(affected.gaining)}. Lost access: ${who(affected.losing)}.`;
}

export function describeReport(report: Report): string {
  const healing = describeHealing(report);
  const compared = report.compared > 0 ? `Compared ${plural(report.compared, 'subscription')}. ` : '';
  if (healing)
    return `${compared}${report.impact ? 'A real run would have' : 'Oarlock'} ${healing}.${describeAffected(report)}`;
  return report.ran_to_end && report.differing === 0 ? `${compared}Nothing was missing.` : compared.trim();
}

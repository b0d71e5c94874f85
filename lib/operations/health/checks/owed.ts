// Whether Oarlock has done what it owes: webhooks, alerts and background work.
import { fromHoldings } from '../../../billing/entitlement/holding-tables';
import type { JobName } from '../../../platform/db/jobs';
import { inEnvironment, raw, type Sql, sql } from '../../../platform/db/sql';
import { formatCapped, formatMoment, MOST_COUNTED, plural, shortUrl } from '../../../platform/format';
import { UNDELIVERED } from '../../outbound/messages';
import type { Check, Problem } from '../check';

/** A time in the future was written while the clock was ahead, and would otherwise never grow old. */
function isOlder(column: string, interval: string): Sql {
  return sql`${raw(column)} NOT BETWEEN now() - ${interval}::interval AND now() + interval '1 minute'`;
}

interface EndpointRow {
  id: string;
  url: string;
  stopped: boolean;
  dead: boolean | null;
  count: number;
  given_up: number;
  result: string | null;
}

function wordsFor({
  url,
  stopped,
  dead,
  count,
  given_up,
  result,
}: EndpointRow): Pick<Problem, 'code' | 'message' | 'fix'> {
  if (stopped)
    return {
      code: 'stopped_endpoint',
      message: `${shortUrl(url)} answered 410 Gone, and is sent no webhooks`,
      fix: 'New messages wait for it. Resume it once it is back, correct its URL, or remove it.',
    };
  const advice =
    given_up > 0
      ? 'Oarlock has given up on some. Put the site right and resend them, or discard them.'
      : 'Oarlock keeps trying.';
  return {
    code: dead && given_up === 0 ? 'dead_endpoint' : 'webhooks_undelivered',
    message: `${shortUrl(url)} has not taken ${count === 1 ? 'a webhook' : `${formatCapped(count)} webhooks`}`,
    fix: result ? `${advice} The last attempt: ${result}` : advice,
  };
}

/** It goes by the messages, so that no test, and no other message that is taken, can mend it. */
export const endpoints: Check<EndpointRow> = {
  about: 'the webhooks to your site',
  ask: (environment) => sql`
    SELECT id, url, stopped_at IS NOT NULL AS stopped, ${isOlder('failing_since', '10 minutes')} AS dead, count, given_up,
      (SELECT result FROM attempts WHERE message_id = oldest ORDER BY id DESC LIMIT 1)
    FROM endpoints, LATERAL (
      SELECT count(*), count(*) FILTER (WHERE state = 'failed') AS given_up, min(id) AS oldest FROM (
        SELECT id, state, overdue, created_at FROM messages WHERE endpoint_id = endpoints.id AND ${UNDELIVERED}
        ORDER BY id LIMIT ${MOST_COUNTED + 1}) oldest_first
      WHERE overdue OR state = 'failed' OR ${isOlder('created_at', '10 minutes')}) owed
    WHERE ${inEnvironment(environment)} AND (stopped_at IS NOT NULL OR count > 0) ORDER BY id`,
  judge: (rows) =>
    rows.map((row) => ({
      ...wordsFor(row),
      subject: row.id,
      severity: 'error',
      clears: row.stopped
        ? 'it is resumed and is owed nothing, or is removed'
        : 'its messages are delivered or discarded',
      link: { path: `settings/webhooks/${row.id}?state=undelivered`, label: 'See attempts', adminOnly: true },
    })),
};

/** One refusal is not enough, because the next try is a minute later. */
export const channels: Check<{ channel: string; count: number; given_up: boolean; error: string | null }> = {
  about: 'the alerts and digests',
  ask: () => sql`
    SELECT channel, count(*), bool_or(given_up) AS given_up, (array_agg(error ORDER BY position))[1] AS error FROM notices
    GROUP BY channel HAVING bool_or(given_up OR failures > 1 OR ${isOlder('created_at', '10 minutes')}) ORDER BY channel`,
  judge: (rows) =>
    rows.map(({ channel, count, given_up, error }) => ({
      code: 'alerts_undelivered',
      subject: channel,
      inBoth: true,
      severity: 'error',
      message: `${plural(count, 'alert or digest has', 'alerts or digests have')} not been sent by ${channel}`,
      fix: `${given_up ? 'Oarlock has given up. Put the channel right and send them again, or discard them.' : 'Oarlock keeps trying.'}${error ? ` The last attempt: ${error}` : ''}`,
      clears: 'they are sent or discarded',
      link: { path: 'settings/notifications', label: 'Open notifications', adminOnly: true },
    })),
};

const WORK: Partial<Record<string, string>> = {
  republish: 'Bringing answers up to date with the rules',
  erasure: 'Erasing a customer’s personal data',
  upgrade: 'Upgrading what an earlier version stored',
  outbound: 'Writing webhooks to your site',
  expiry: 'Telling your site of access that has run out',
  bulk: 'A bulk action',
} satisfies Partial<Record<JobName, string>>;

/** Any job whose last run failed, and the work that has been owed for long, whether or not a job ever took it. */
export const work: Check<{ job: string; since: string; error: string | null; customer: string | null }> = {
  about: 'the background work',
  ask(environment) {
    const here = inEnvironment(environment);
    return sql`SELECT DISTINCT ON (job) job, since, error,
        (SELECT customer_id FROM erasures WHERE ${here} AND job LIKE 'erasure %' ORDER BY created_at LIMIT 1) AS customer
      FROM (
        SELECT job, failing_since AS since, error FROM leases
          WHERE ${isOlder('failing_since', '20 seconds')} AND coalesce(failed #>> '{data,environment}' = ${environment}, true)
        UNION ALL SELECT CASE name WHEN 'bulk' THEN name ELSE name || ' ' || ${environment} END, since, NULL FROM (
          SELECT 'republish' AS name, republish_since AS since FROM environments WHERE ${here} AND republish_cause IS NOT NULL
          UNION ALL SELECT 'erasure', min(created_at) FROM erasures WHERE ${here}
          UNION ALL SELECT 'upgrade', min(created_at) FROM upgrade_steps WHERE ${here}
          UNION ALL SELECT 'bulk', min(created_at) FROM bulk_actions WHERE finished_at IS NULL
          UNION ALL SELECT 'expiry', * FROM (${fromHoldings('min(expires_at)', () => sql`${here} AND expires_at <= now()`)}) due
          UNION ALL SELECT 'outbound', min(created_at) FROM announcements WHERE ${here} AND waiting
          UNION ALL SELECT 'outbound', (SELECT at FROM changes WHERE ${here} AND version > cursor ORDER BY version LIMIT 1)
            FROM endpoints WHERE ${here}) owed
        WHERE since < now() - interval '15 minutes') late
      ORDER BY job, error, since`;
  },
  judge: (rows, { environment }) =>
    rows.map(({ job, since, error, customer }) => {
      const [name = ''] = job.split(' ');
      return {
        code: 'work_overdue',
        subject: job,
        inBoth: !job.endsWith(environment),
        severity: 'error',
        message: `${WORK[name] ?? `The background job “${name}”`} ${error ? 'keeps failing' : 'is overdue'}${customer ? `: ${customer}` : ''}`,
        fix: error
          ? `Oarlock tries again every 30 seconds, and the log has the details. The error was: ${error}`
          : `It has been owed since ${formatMoment(since)}. If it is not just long, look in the log, and restart Oarlock.`,
        clears: 'that work is finished',
        link: customer ? { path: `customers/${encodeURIComponent(customer)}`, label: 'See the customer' } : undefined,
      };
    }),
};

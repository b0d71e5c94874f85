import type { ReactNode } from 'react';
import type { Question } from '@/client/src/types';
import { EntityLink } from '@/components/billing/entity-link';
import { Filters } from '@/components/data-table/filters';
import { Badge } from '@/components/ui/badge';
import { Headline } from '@/components/ui/callout';
import { Json } from '@/components/ui/json';
import { Time } from '@/components/ui/time';
import type { SubjectDetails } from '@/lib/operations/desk/subject';
import { answerAt } from '@/lib/operations/desk/history';
import { askOne } from '@/lib/billing/entitlement/ask';
import { explain } from '@/lib/billing/entitlement/explain';
import { parseMicros } from '@/lib/paddle/timestamp';
import type { Environment } from '@/lib/platform/environment';
import { formatMoment, formatNumber } from '@/lib/platform/format';
import { type Query, withQuery } from '../../query';

function pastMoment(text: string | undefined): Date | null {
  const micros = parseMicros(`${text}:00Z`);
  return micros !== null && micros / 1000 < Date.now() ? new Date(micros / 1000) : null;
}

export async function AnswerCard({
  environment,
  subject,
  details,
  query,
}: {
  environment: Environment;
  subject: Question;
  details: SubjectDetails;
  query: Query;
}): Promise<ReactNode> {
  const { plan, resource } = query;
  const question = { ...subject, plan, resource };
  const at = pastMoment(query.at);
  const answer = await (at
    ? answerAt(environment, question, at)
    : plan || resource
      ? askOne(environment, question)
      : details.answer);
  const event = !at && answer.decided_by === details.answer.decided_by && details.decidingEvent;

  const { plans, default_plan } = details.rules.catalogue;
  const nameOf = (key: string): string => plans.find((each) => each.key === key)?.name ?? key;
  const onDefault = default_plan && !at && !plan && !answer.entitled;
  const planless = answer.entitled && answer.plans.length === 0;
  const verdict = !answer.entitled
    ? `No ${onDefault ? 'paid ' : ''}access${plan ? ` to ${nameOf(plan)}` : ''}`
    : planless
      ? 'Entitled, but to no plan'
      : `Entitled to ${answer.plans.map(({ key }) => nameOf(key)).join(', ')}${answer.reason === 'default_plan' ? ', the default plan' : ''}`;
  const limits = Object.entries(answer.limits);
  const resources = [
    ...new Set(
      [...details.answer.subscriptions, ...details.answer.purchases, ...details.answer.grants].flatMap(
        (holding) => holding.resource ?? [],
      ),
    ),
  ];

  return (
    <section aria-label="The site’s answer" className="panel">
      <Headline
        tone={planless ? 'warn' : answer.entitled ? 'good' : 'bad'}
        title={at ? `On ${formatMoment(at)}: ${verdict}` : verdict}
      >
        <p className="text-ink">
          {at && 'The reason at the time: '}
          {explain(answer)}
        </p>
        {onDefault && (
          <p className="text-ink">They are on {nameOf(default_plan)}, the default plan, which everyone has.</p>
        )}
        {limits.length > 0 && (
          <ul aria-label="Limits" className="flex flex-wrap gap-1 py-1">
            {limits.map(([name, value]) => (
              <li key={name}>
                <Badge>
                  {name}: {value === null ? 'no limit' : formatNumber(value)}
                </Badge>
              </li>
            ))}
          </ul>
        )}
        {event && (
          <p>
            Decided by{' '}
            <EntityLink kind="event" id={event.event_id}>
              {event.event_type}
            </EntityLink>
            , <Time at={event.occurred_at} />.
          </p>
        )}
      </Headline>
      <details open={Boolean(at ?? plan ?? resource)} className="border-t px-5">
        <summary className="py-3 font-medium text-muted hover:text-ink">
          The exact answer, for any plan or at any past time
        </summary>
        <div className="space-y-3 pb-5">
          <Filters
            filters={[
              {
                name: 'plan',
                label: 'Plan',
                type: 'select',
                any: 'Any plan',
                options: plans.map(({ key, name }) => [key, name]),
              },
              {
                name: 'resource',
                label: 'Resource',
                type: 'select',
                any: 'Any resource',
                options: resources.map((each) => [each, each]),
              },
              { name: 'at', label: 'As of (UTC)', type: 'datetime-local' },
            ]}
          />
          <p className="text-muted">
            <code>GET {withQuery('/api/v1/entitlements', question)}</code>
          </p>
          <Json text={JSON.stringify(answer)} what="Answer" />
        </div>
      </details>
    </section>
  );
}

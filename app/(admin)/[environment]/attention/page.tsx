import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { StateBadge } from '@/components/billing/badges';
import { ExportButton, Pager } from '@/components/data-table/pager';
import { AutoRefresh } from '@/components/ui/auto-refresh';
import { Empty, Row } from '@/components/ui/card';
import { Link } from '@/components/ui/link';
import { PageHeader } from '@/components/ui/page-header';
import { Time } from '@/components/ui/time';
import { guardPage } from '@/lib/admin/auth/guard';
import { isMapped } from '@/lib/billing/catalogue/prices';
import { listAttention, spansOf } from '@/lib/operations/desk/attention';
import { currentRules } from '@/lib/billing/rules/rules';
import { ATTENTION_KINDS, listFindings } from '@/lib/billing/journal/findings';
import { plural } from '@/lib/platform/format';
import { PAGE_SIZE, type PageProps, queryOf, withQuery } from '../../query';
import { BulkButton } from '../events/bulk';
import { MapPrice } from '../plans/map-price';
import { AttentionTabs } from './attention-tabs';
import { FindingRows } from './finding-rows';

export const metadata: Metadata = { title: 'Needs attention' };

const MOST_CAUSES = 100;
const ADVICE = {
  unmapped: 'These customers are paying, but a site that asks about their plan is told no.',
  failed: 'Nothing was half applied. Oarlock keeps retrying; replay once the cause is fixed.',
  invalid: 'Paddle signed them, but they cannot be used, so access is unchanged. Read one, then dismiss them.',
};

export default async function AttentionPage(props: PageProps): Promise<ReactNode> {
  const visit = await guardPage(props.params);
  const { environment } = visit;
  const { after } = await queryOf(props);
  const [items, rules, findings] = await Promise.all([
    after ? [] : listAttention(environment, MOST_CAUSES),
    currentRules(environment),
    listFindings(environment, { kinds: ATTENTION_KINDS }, after, PAGE_SIZE),
  ]);
  const spans = await spansOf(
    environment,
    items.map(({ cause }) => cause),
  );
  const clearing = ({ price }: (typeof items)[number]): boolean =>
    price !== undefined && isMapped(rules.mapping, price);
  return (
    <>
      <PageHeader
        title="Needs attention"
        lead="Grouped by cause, each with its fix."
        actions={<ExportButton href={`/${environment}/export/events?state=needs_attention`} />}
      />
      <AttentionTabs environment={environment} review={false} />
      <div className="panel divide-y">
        {items.length + findings.rows.length === 0 && (
          <Empty title="Nothing needs attention">
            An unmapped price, a failed event or a difference from Paddle would be listed here.
          </Empty>
        )}
        {items.map((item) => {
          const { cause, state, title, count, price } = item;
          const span = spans.get(cause);
          const fixes = (
            <>
              {price && <MapPrice visit={visit} rules={rules} price={price} />}
              {!price && <BulkButton kind="replay" filter={{ cause }} label="Replay" />}
              <BulkButton kind="dismiss" filter={{ cause }} label="Dismiss" />
            </>
          );
          return (
            <Row
              key={cause}
              actions={
                clearing(item) ? <span className="text-muted">Mapped. Its events are being replayed…</span> : fixes
              }
            >
              <p className="flex flex-wrap items-center gap-2 font-medium">
                <StateBadge state={state} />
                {title}
                <Link
                  className="link font-normal"
                  href={withQuery(`/${environment}/events`, { state: 'needs_attention', cause })}
                >
                  {plural(count, 'event')}
                </Link>
              </p>
              <p className="text-muted">{ADVICE[state]}</p>
              {span && (
                <p className="text-xs text-muted">
                  First seen <Time at={span.first_at} /> · last seen <Time at={span.last_at} />
                </p>
              )}
            </Row>
          );
        })}
        {items.length === MOST_CAUSES && (
          <Row>
            <p className="text-muted">
              These are the {MOST_CAUSES} commonest causes. The rest appear as these are cleared.
            </p>
          </Row>
        )}
        <FindingRows visit={visit} findings={findings.rows} />
        <Pager next={findings.next} />
      </div>
      {items.some(clearing) && <AutoRefresh everyMs={1500} />}
    </>
  );
}

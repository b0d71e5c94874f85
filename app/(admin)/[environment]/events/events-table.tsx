'use client';

import { useRouter } from 'next/navigation';
import { type ReactNode, useMemo, useState } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { StateBadge, TestBadge } from '@/components/billing/badges';
import { EntityLink } from '@/components/billing/entity-link';
import { column, DataTable } from '@/components/data-table/data-table';
import { usePulse } from '@/components/shell/pulse';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Id } from '@/components/ui/copy';
import { Time } from '@/components/ui/time';
import type { EventFilter } from '@/lib/billing/journal/filter';
import type { JournalEvent } from '@/lib/billing/journal/read';
import { plural, sentenceCase } from '@/lib/platform/format';
import { replay } from './actions';
import { BulkButton } from './bulk';

export type EventRow = Pick<
  JournalEvent,
  'event_id' | 'event_type' | 'occurred_at' | 'state' | 'source' | 'voided' | 'customer_id'
> & { test: boolean; customer?: string; search?: string };

const COLUMNS = [
  column<EventRow>('Event', (row) => (
    <EntityLink short kind="event" id={row.event_id} search={row.search}>
      <span className="font-medium">{row.event_type}</span>
    </EntityLink>
  )),
  column<EventRow>('State', (row) => (
    <span className="flex gap-1">
      <StateBadge state={row.voided ? 'voided' : row.state} />
      {row.test && <TestBadge />}
      {row.source !== 'delivered' && <Badge tone="info">{sentenceCase(row.source)}</Badge>}
    </span>
  )),
  column<EventRow>(
    'Customer',
    (row) =>
      row.customer_id && (
        <EntityLink short kind="customer" id={row.customer_id}>
          {row.customer}
        </EntityLink>
      ),
  ),
  column<EventRow>('Id', (row) => (
    <span className="text-muted">
      <Id short id={row.event_id} />
    </span>
  )),
  column<EventRow>('Occurred', (row) => (
    <span className="text-muted">
      <Time at={row.occurred_at} />
    </span>
  )),
  column<EventRow>(
    '',
    (row) =>
      !row.voided && (
        <ActionButton small tone="quiet" action={replay} values={{ id: row.event_id }}>
          Replay
        </ActionButton>
      ),
  ),
];

interface Props {
  rows: EventRow[];
  filter: EventFilter;
  /** How many events the journal held when these rows were read. */
  journalled: number;
  /** The list's filters as a query, which an event's page keeps for the way back. */
  search: string;
  canVoid: boolean;
  empty: ReactNode;
}

export function EventsTable({ rows, filter, journalled, search, canVoid, empty }: Props): ReactNode {
  const router = useRouter();
  const [ticked, setTicked] = useState<string[]>([]);
  const ids = ticked.filter((id) => rows.some(({ event_id }) => event_id === id));
  const linked = useMemo(() => rows.map((row) => ({ ...row, search })), [rows, search]);
  const fresh = usePulse().events - journalled;
  const bulk = { filter: ids.length > 0 ? { event_ids: ids } : filter, onDone: () => setTicked([]) };
  const which = ids.length > 0 ? 'selected' : 'all';
  const dismissible =
    ids.length > 0 || filter.cause || ['needs_attention', 'unmapped', 'failed', 'invalid'].includes(filter.state ?? '');
  return (
    <>
      {/* Always this tall, so that news of new events never moves the rows. */}
      <div className="flex h-12 items-center gap-2 overflow-x-auto border-b px-4 whitespace-nowrap md:px-5">
        <div aria-live="polite" className="flex flex-1 items-center gap-3 text-muted">
          {ids.length > 0 ? `${ids.length} selected` : fresh > 0 ? null : 'Newest first'}
          {fresh > 0 && (
            <Button small tone="primary" onClick={() => router.refresh()}>
              {Object.keys(filter).length > 0
                ? 'New events have arrived: refresh'
                : `Show ${plural(fresh, 'new event')}`}
            </Button>
          )}
        </div>
        {rows.length > 0 && <BulkButton {...bulk} kind="replay" label={`Replay ${which}`} />}
        {rows.length > 0 && dismissible && <BulkButton {...bulk} kind="dismiss" label={`Dismiss ${which}`} />}
        {rows.length > 0 && canVoid && <BulkButton {...bulk} kind="void" label={`Void ${which}`} />}
      </div>
      <DataTable
        label="Events"
        columns={COLUMNS}
        rows={linked}
        idOf={(row) => row.event_id}
        empty={empty}
        selection={{ ids, onChange: setTicked }}
      />
    </>
  );
}

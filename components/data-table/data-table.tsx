'use client';

import { type ColumnDef, type RowData, tableFeatures, useTable } from '@tanstack/react-table';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { useHydrated } from '../ui/hydrated';

const features = tableFeatures({});

export type Column<Row extends RowData> = ColumnDef<typeof features, Row>;

/** A column with no heading holds a row's buttons. */
export function column<Row extends RowData>(heading: string, cell: (row: Row) => ReactNode): Column<Row> {
  return {
    id: heading || 'actions',
    header: () => heading || <span className="sr-only">Actions</span>,
    cell: ({ row }) => cell(row.original),
  };
}

interface Props<Row extends RowData> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  idOf: (row: Row) => string;
  empty: ReactNode;
  selection?: { ids: string[]; onChange: (ids: string[]) => void };
}

/** Draws what the server has filtered and paged. On a phone each row wraps into a small card. */
export function DataTable<Row extends RowData>({
  label,
  columns,
  rows,
  idOf,
  empty,
  selection,
}: Props<Row>): ReactNode {
  const table = useTable({ features, columns, data: rows, getRowId: idOf });
  const hydrated = useHydrated();
  if (rows.length === 0) return empty;

  function tick(name: string, ids: string[]): ReactNode {
    const chosen = selection?.ids ?? [];
    const checked = ids.every((id) => chosen.includes(id));
    const rest = chosen.filter((id) => !ids.includes(id));
    return (
      <input
        type="checkbox"
        className="block size-4"
        aria-label={name}
        checked={checked}
        disabled={!hydrated}
        onChange={() => selection?.onChange(checked ? rest : [...rest, ...ids])}
      />
    );
  }
  const padding = 'md:px-3 md:first:pl-5 md:last:pr-5';
  return (
    <div className="relative overflow-x-auto">
      <table
        aria-label={label}
        className="w-full text-left [overflow-wrap:break-word] max-md:block max-md:[overflow-wrap:anywhere]"
      >
        <thead className="border-b text-xs text-muted max-md:hidden">
          {table.getHeaderGroups().map((group) => (
            <tr key={group.id}>
              {selection && <th className={clsx(padding, 'w-0')}>{tick('Select all on this page', rows.map(idOf))}</th>}
              {group.headers.map((header) => (
                <th key={header.id} scope="col" className={clsx(padding, 'h-9 font-medium whitespace-nowrap')}>
                  <table.FlexRender header={header} />
                </th>
              ))}
            </tr>
          ))}
        </thead>
        <tbody className="divide-y max-md:block">
          {table.getRowModel().rows.map((row) => (
            <tr
              key={row.id}
              className="items-center gap-x-3 gap-y-1 hover:bg-canvas max-md:flex max-md:flex-wrap max-md:px-4 max-md:py-3"
            >
              {selection && <td className={padding}>{tick(`Select ${row.id}`, [row.id])}</td>}
              {row.getAllCells().map((cell, index) => (
                <td
                  key={cell.id}
                  className={clsx(
                    padding,
                    'md:h-11 md:py-1.5 max-md:empty:hidden',
                    index === 0 && 'max-md:w-[calc(100%-2rem)]',
                    cell.column.id === 'actions' && 'ml-auto text-right whitespace-nowrap',
                  )}
                >
                  <table.FlexRender cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

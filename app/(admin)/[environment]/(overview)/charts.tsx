'use client';

import type { ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import type { Bucket } from '@/lib/operations/health/activity';

const SERIES = [
  { key: 'applied', name: 'Applied or recorded', colour: 'var(--chart-main)' },
  { key: 'skipped', name: 'Duplicate or stale', colour: 'var(--chart-quiet)' },
  { key: 'unmapped', name: 'Unmapped', colour: 'var(--chart-warn)' },
  { key: 'failed', name: 'Failed or invalid', colour: 'var(--chart-bad)' },
];

const CHART = {
  responsive: true,
  style: { width: '100%', height: 200 },
  margin: { top: 8, right: 8, bottom: 0, left: 0 },
};
const AXIS = { axisLine: false, tickLine: false, tick: { fill: 'var(--muted)', fontSize: 11 } };
const TOOLTIP = {
  isAnimationActive: false,
  contentStyle: { background: 'var(--surface)', borderColor: 'var(--edge)', borderRadius: 8, fontSize: 12 },
  itemStyle: { color: 'var(--ink)', padding: 0 },
};

export function DeliveriesChart({ buckets }: { buckets: Bucket[] }): ReactNode {
  return (
    <>
      <BarChart {...CHART} data={buckets} aria-label="Deliveries by outcome" barCategoryGap="18%">
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis {...AXIS} dataKey="label" minTickGap={36} />
        <YAxis {...AXIS} width="auto" allowDecimals={false} />
        <Tooltip {...TOOLTIP} cursor={{ fill: 'var(--raised)' }} />
        {SERIES.map(({ key, name, colour }) => (
          <Bar key={key} dataKey={key} name={name} fill={colour} stackId="all" isAnimationActive={false} />
        ))}
      </BarChart>
      <ul className="flex flex-wrap gap-x-4 gap-y-1 text-xs text-muted">
        {SERIES.map(({ key, name, colour }) => (
          <li key={key} className="flex items-center gap-1.5">
            <span className="size-2.5 rounded-sm" style={{ background: colour }} />
            {name}
          </li>
        ))}
      </ul>
    </>
  );
}

export function AnswerTimesChart({ buckets }: { buckets: Bucket[] }): ReactNode {
  return (
    <LineChart {...CHART} data={buckets} aria-label="Slowest answer">
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis {...AXIS} dataKey="label" minTickGap={36} />
      <YAxis
        {...AXIS}
        width={50}
        scale="log"
        domain={[1, 12_000]}
        ticks={[1, 10, 100, 1000, 5000]}
        tickFormatter={(ms: number) => (ms < 1000 ? `${ms} ms` : `${ms / 1000} s`)}
      />
      <Tooltip {...TOOLTIP} />
      <ReferenceLine
        y={5000}
        stroke="var(--chart-bad)"
        strokeDasharray="4 4"
        label={{ value: 'Paddle gives up', position: 'insideBottomRight', fill: 'var(--bad)', fontSize: 11 }}
      />
      <Line
        dataKey="slowest_ms"
        name="Slowest"
        unit=" ms"
        stroke="var(--chart-main)"
        strokeWidth={2}
        dot={{ r: 1.5 }}
        connectNulls
        isAnimationActive={false}
      />
    </LineChart>
  );
}

import { notFound } from 'next/navigation';
import type { z } from 'zod';
import { paddleId } from '@/lib/paddle/fields';
import { storable } from '@/lib/platform/text';

export const PAGE_SIZE = 50;

export interface PageProps {
  params: Promise<{ environment: string; id?: string }>;
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}

export type Query = Record<string, string | undefined>;

export async function queryOf({ searchParams }: PageProps): Promise<Query> {
  const given = Object.entries(await searchParams).filter(
    (pair): pair is [string, string] => typeof pair[1] === 'string' && pair[1].trim() !== '',
  );
  return Object.fromEntries(given.map(([name, value]) => [name, storable(value.slice(0, 300))]));
}

/** A mistyped address loses the filter that makes no sense, and keeps the rest. */
export function filterOf<T>(schema: z.ZodType<T>, query: Query): T {
  const bad = schema.safeParse(query).error?.issues.map(({ path }) => path[0]) ?? [];
  return schema.parse(Object.fromEntries(Object.entries(query).filter(([name]) => !bad.includes(name))));
}

export async function idOf({ params }: PageProps): Promise<string> {
  return paddleId.safeParse((await params).id).data ?? notFound();
}

export function withQuery(path: string, query: object): string {
  const search = new URLSearchParams(
    Object.entries(query).filter((pair): pair is [string, string] => typeof pair[1] === 'string'),
  ).toString();
  return search ? `${path}?${search}` : path;
}

import { withLock } from '../../billing/lock';
import { parseJson } from '../../paddle/event';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { chunksOf } from '../../platform/page';
import { raw, type Sql, sql } from '../../platform/sql';

/** Where staff may have typed of a customer. `key` pages the table, and `about` says what a row concerns. */
const FREE_TEXT = [
  { table: 'events', column: 'note', key: 'event_id', keyType: 'text', about: 'event_id' },
  { table: 'grants', column: 'note', key: 'id', keyType: 'text', about: 'id' },
  { table: 'findings', column: 'note', key: 'subject_id', keyType: 'text', about: 'subject_id' },
  { table: 'bulk_actions', column: 'note', key: 'id', keyType: 'text', about: 'id' },
  { table: 'audit_entries', column: 'detail', key: 'id', keyType: 'bigint', about: 'subject' },
] as const;
type FreeText = (typeof FREE_TEXT)[number];

const ROWS_A_SCAN = 2000;
const ROWS_A_LOCK = 200;

interface Named {
  name?: unknown;
  email?: unknown;
  first_line?: unknown;
}

/** Every name, email and street that they are known by, past ones too. */
export function identifiersIn(held: Named | undefined, payloads: { event_type: string; body: Uint8Array }[]): string[] {
  const told = payloads
    .filter(({ event_type }) => /^(oarlock\.)?(customer|address|business)/.test(event_type))
    .map(
      ({ body }) => (parseJson(body) as { data?: Named & { before?: Named; after?: Named } } | null | undefined)?.data,
    )
    .flatMap((data) => [data, data?.before, data?.after]);
  const texts = [held, ...told].flatMap((named) => [named?.name, named?.email, named?.first_line]);
  return [...new Set(texts)].filter(
    (text): text is string => typeof text === 'string' && /^[^\0]{3,300}$/.test(text) && text.isWellFormed(),
  );
}

/** The rows whose text matches, found a page at a time and without the lock. */
async function* matchingRows(
  environment: Environment,
  { table, column, key, keyType, about }: FreeText,
  pattern: string,
): AsyncGenerator<{ key: string; about: string | null }[]> {
  for (let after: string | null = keyType === 'text' ? '' : '0'; after !== null;) {
    const [page]: [{ last: string | null; rows: { key: string; about: string | null }[] | null }] = await db()
      .$queryRaw(sql`
      SELECT max(key)::text AS last, json_agg(json_build_object('key', key::text, 'about', about))
        FILTER (WHERE environment = ${environment}::environment AND text ~* ${pattern}) AS rows
      FROM (SELECT ${raw(key)} AS key, ${raw(about)} AS about, ${raw(column)} AS text, environment FROM ${raw(table)}
        WHERE ${raw(key)} > ${after}::${raw(keyType)} AND ${raw(column)} IS NOT NULL ORDER BY 1 FETCH FIRST ${raw(String(ROWS_A_SCAN))} ROWS WITH TIES) page`);
    yield page.rows ?? [];
    after = page.last;
  }
}

function scrub(
  environment: Environment,
  { table, column, key, keyType }: FreeText,
  pattern: string,
  keys: string[],
): Sql {
  return sql`UPDATE ${raw(table)} SET ${raw(column)} = regexp_replace(${raw(column)}, ${pattern}, '[erased]', 'gi')
    WHERE environment = ${environment}::environment AND ${raw(key)} = ANY(${keys}::text[]::${raw(keyType)}[])`;
}

/** A name of one word may be anyone's word, such as "Test", so it goes only from rows about `ownIds`. */
export async function scrubNotes(environment: Environment, identifiers: string[], ownIds: string[]): Promise<void> {
  const own = new Set<string | null>(ownIds);
  for (const everywhere of [true, false]) {
    const texts = identifiers
      .filter((text) => /\S[@ ]\S/.test(text) === everywhere)
      .sort((a, b) => b.length - a.length);
    if (texts.length === 0) continue;
    const pattern = `(?<![[:alnum:]])(${texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')})(?![[:alnum:]])`;
    for (const place of FREE_TEXT)
      for await (const rows of matchingRows(environment, place, pattern)) {
        const keys = rows.filter(({ about }) => everywhere || own.has(about)).map(({ key }) => key);
        for (const page of chunksOf(keys, ROWS_A_LOCK))
          await withLock(environment, ({ tx }) => tx.$executeRaw(scrub(environment, place, pattern, page)));
      }
  }
}

import type { Lock } from '../../billing/lock';
import { parseJson } from '../../paddle/event';
import { raw, sql } from '../../platform/sql';

/** Where staff may have typed of a customer: the table, its text, and what the row is about. */
const FREE_TEXT = [
  ['events', 'note', 'event_id'],
  ['grants', 'note', 'id'],
  ['findings', 'note', 'subject_id'],
  ['bulk_actions', 'note', 'id'],
  ['audit_entries', 'detail', 'subject'],
] as const;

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

/** A name of one word may be anyone's word, such as "Test", so it goes only from rows about `ownIds`. */
export async function scrubNotes({ tx, environment }: Lock, identifiers: string[], ownIds: string[]): Promise<void> {
  for (const everywhere of [true, false]) {
    const texts = identifiers
      .filter((text) => /\S[@ ]\S/.test(text) === everywhere)
      .sort((a, b) => b.length - a.length);
    if (texts.length === 0) continue;
    const pattern = `(?<![[:alnum:]])(${texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')})(?![[:alnum:]])`;
    for (const [table, column, about] of FREE_TEXT) {
      await tx.$executeRaw(sql`
        UPDATE ${raw(table)} SET ${raw(column)} = regexp_replace(${raw(column)}, ${pattern}, '[erased]', 'gi')
        WHERE environment = ${environment}::environment AND ${raw(column)} IS NOT NULL AND ${raw(column)} ~* ${pattern}
          AND (${everywhere} OR ${raw(about)} = ANY(${ownIds}::text[]))`);
    }
  }
}

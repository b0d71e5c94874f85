import { allOf, type Sql, sql } from '../../platform/sql';
import { escapeLike, searchable } from '../../platform/text';

/** Every word, in any order, somewhere in the email or name. It runs on the trigram index. */
export function customersLike(text: string): Sql {
  const words = searchable(text).split(' ').slice(0, 8);
  return sql`(${allOf(words.map((word) => sql`search_text LIKE ${`%${escapeLike(word)}%`}`))})`;
}

export function emailIs(address: string): Sql {
  return sql`lower(email) = lower(${address})`;
}

/** Part of an account or a resource. */
export function subscriptionsLinkedLike(text: string): Sql {
  const part = `%${escapeLike(text.trim())}%`;
  return sql`(account ILIKE ${part} OR resource ILIKE ${part})`;
}

/** Mailboxes that say nothing of who is behind them. */
const ROLES = /^(info|admin|billing|accounts?|contact|hello|mail|office|sales|support|team|finance)$/;

/** What the same person may be called elsewhere: the words before the @, without any +tag. */
export function mailboxWords(email: string): string | null {
  const words = searchable(email)
    .replace(/[+@].*/, '')
    .split(/[^\p{L}]+/u)
    .filter((word) => word.length > 1)
    .join(' ');
  return words.length >= 4 && !ROLES.test(words) ? words : null;
}

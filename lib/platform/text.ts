import { z } from 'zod';

/** PostgreSQL stores neither NUL nor half of a surrogate pair. */
export function storable(text: string): string {
  return text.replaceAll('\0', '\uFFFD').toWellFormed();
}

/** Text from a person or a site, which is refused rather than repaired. */
export function textSchema(max: number): z.ZodString {
  return z
    .string()
    .min(1, 'must not be empty')
    .max(max, `must be at most ${max} characters`)
    .refine((text) => storable(text) === text, 'holds a character that is not text');
}

export const nameSchema = z.string().trim().pipe(textSchema(100));
export const noteSchema = z.string().trim().min(1, 'Write a short note for whoever looks next.').pipe(textSchema(1000));

/** Lower case and no accents, whatever the database's locale. */
export function searchable(text: string): string {
  return text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().replace(/\s+/g, ' ').trim();
}

export function escapeLike(text: string): string {
  return text.replace(/[\\%_]/g, '\\$&');
}

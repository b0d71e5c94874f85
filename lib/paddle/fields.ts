import { z } from 'zod';
import { storable } from '../platform/text';
import { formatMicros, parseMicros } from './timestamp';

export const paddleId = z.string('is missing').regex(/^[\w-]{1,128}$/, 'is not an id');

/** A field we can do without: anything unexpected in it reads as absent. */
export function lenient<T>(schema: z.ZodType<T>): z.ZodType<T | null> {
  return schema.nullable().default(null).catch(null);
}

export const optionalId = lenient(paddleId);
export const optionalText = lenient(z.string().transform((text) => storable(text.slice(0, 1024))));
export const optionalWord = lenient(z.string().regex(/^[\w.-]{1,128}$/));
export const optionalAmount = lenient(z.string().regex(/^-?\d{1,18}$/));
export const optionalCurrency = lenient(z.string().regex(/^[A-Z]{3}$/));

/** Keeps a UTC timestamp as Paddle wrote it, and rewrites any other in UTC. */
export const timestamp = z.string().transform((text, context) => {
  const micros = parseMicros(text);
  if (micros !== null) return text.length <= 30 && /T.*Z$/.test(text) ? text : formatMicros(micros);
  context.addIssue('is not a time');
  return z.NEVER;
});

/** Whatever a buyer put there. It is passed on untouched, since a parser's copy would drop odd keys. */
export const customData = lenient(z.custom<Record<string, unknown>>((value) => typeof value === 'object'));

import { z } from 'zod';
import { storable } from '../platform/text';

const LONGEST_DETAIL = 250;

const word = z.string().regex(/^[\w.-]{1,80}$/);

const bodySchema = z.object({
  error: z.object({
    code: word,
    detail: z.string().catch(''),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).catch([]),
  }),
  meta: z.object({ request_id: word }).nullable().catch(null),
});

export interface ErrorBody {
  code: string;
  /** A sentence with the code, the request's id and the detail, which is what Paddle's support asks for. */
  quote: string;
}

/** Null unless the answer is an error in Paddle's own format. */
export async function readErrorBody(response: Response, key: string): Promise<ErrorBody | null> {
  const body = bodySchema.safeParse(await response.json().catch(() => null)).data;
  if (!body) return null;
  const { code, detail, errors } = body.error;
  const said = [detail, ...errors.map(({ field, message }) => `${field}: ${message}`)].join(' ');
  // It is stored, shown and logged, so it is one short line without the key.
  const line = storable(said.replaceAll(key, '[key]').replace(/\s+/g, ' ').trim().slice(0, LONGEST_DETAIL));
  const request = body.meta ? `, request ${body.meta.request_id}` : '';
  return { code, quote: `Paddle’s error: ${code}${request}${line && `, “${line}”`}.` };
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import { toProblem, withDeadline } from './faults';
import { Problem } from './problem';

const MAX_BODY_BYTES = 2 * 1024 * 1024;

/** Paddle waits five seconds. */
export const ANSWER_WITHIN_MS = 3500;

// Ordinary bodies never count against the budget, so a flood of large ones cannot crowd them out.
const ORDINARY_BYTES = 64 * 1024;
const LARGE_BODY_BUDGET = 16 * 1024 * 1024;
let largeBytesHeld = 0;

const JSON_HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store' };

export function json(body: unknown, status = 200, headers?: Record<string, string>): Response {
  const text = JSON.stringify(body);
  return new Response(text, {
    status,
    headers: { ...JSON_HEADERS, 'content-length': String(Buffer.byteLength(text)), ...headers },
  });
}

export function errorResponse(error: unknown): Response {
  const { code, message: words, status, field } = toProblem(error);
  // A sentence that is written for a form does not name its field, and a program needs the name.
  const message = field && status === 400 && words.endsWith('.') ? `${field}: ${words}` : words;
  return json({ error: { code, message } }, status, status === 503 ? { 'retry-after': '5' } : undefined);
}

/** Answers in time whatever `work` does, and turns what it throws into the API's error. */
export function respond(work: Promise<Response>, withinMs = ANSWER_WITHIN_MS): Promise<Response> {
  return withDeadline(withinMs, work).catch(errorResponse);
}

function tooLarge(): Problem {
  return new Problem('too_large', 'The body is larger than 2 MiB.');
}

/** Left unread, the rest of a refused body would block the next request on its connection. */
async function discard(reader: ReadableStreamDefaultReader<Uint8Array> | undefined): Promise<void> {
  for (let size = 0, next = await reader?.read(); next?.value; next = await reader?.read()) {
    if ((size += next.value.length) > 16 * MAX_BODY_BYTES) return reader?.cancel();
    await nextTurn();
  }
}

export async function readBody(request: Request): Promise<Buffer> {
  if (Number(request.headers.get('content-length')) > MAX_BODY_BYTES) throw tooLarge();
  const reader = request.body?.getReader();
  let chunks: Uint8Array[] | null = [];
  let size = 0;
  let held = 0;
  try {
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      size += next.value.length;
      if (size > MAX_BODY_BYTES) {
        void discard(reader).catch(() => undefined);
        throw tooLarge();
      }
      if (chunks && size > ORDINARY_BYTES) {
        held += next.value.length;
        largeBytesHeld += next.value.length;
        // Reading on without keeping the bytes still tells an oversized body from an unlucky one.
        if (largeBytesHeld > LARGE_BODY_BUDGET) chunks = null;
      }
      chunks?.push(next.value);
      // A chunk a turn, or a few large bodies would hold up every transaction's next step.
      if (size > ORDINARY_BYTES) await nextTurn();
    }
  } catch (error) {
    throw error instanceof Problem ? error : new Problem('invalid_request', 'The body ended early.');
  } finally {
    largeBytesHeld -= held;
  }
  if (!chunks) throw new Problem('unavailable', 'Oarlock is overloaded. Try again shortly.');
  return Buffer.concat(chunks, size);
}

export async function readJson(request: Request): Promise<unknown> {
  const text = new TextDecoder().decode(await readBody(request));
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem('invalid_request', 'The body is not JSON.');
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type { Scope } from '../../admin/audit';
import { withDeadline } from '../../platform/faults';
import { ANSWER_WITHIN_MS, respond } from '../../platform/http';
import { parse, Problem } from '../../platform/problem';
import { SECOND } from '../../platform/time';
import type { KeyScope } from '../../admin/settings/credentials';
import { findSiteKey, recordKeyUse } from '../../admin/settings/site-keys';
import { pathIdSchema } from './requests';

interface Caller extends Scope {
  keyScope: KeyScope;
}

interface Call extends Caller {
  request: Request;
  /** The `{id}` in the path. */
  id: () => Promise<string>;
}

export type Route = (request: Request, context: { params: Promise<{ id?: string }> }) => Promise<Response>;

/** Each check is a query, so this is as seldom as keeps an instance at rest under one query a second. */
const RECHECK_KEY_MS = 15 * SECOND;

async function scopeOf(request: Request, needs: KeyScope): Promise<Caller> {
  const given = /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
  if (!given) throw new Problem('unauthorized', 'Send a site key as "Authorization: Bearer KEY".');
  const key = await findSiteKey(given);
  if (!key) throw new Problem('unauthorized', 'That key is unknown or was revoked.');
  recordKeyUse(key);
  if (needs === 'manage' && key.scope !== 'manage')
    throw new Problem('forbidden', 'This needs a key with the manage scope.');
  return { environment: key.environment, actor: `key “${key.name}”`, keyScope: key.scope };
}

/** A route gets its environment only from the key, so one that is not guarded has nothing to query with. */
export function keyed(needs: KeyScope, handle: (call: Call) => Promise<Response>, withinMs = ANSWER_WITHIN_MS): Route {
  return (request, context) => {
    const scope = scopeOf(request, needs);
    const id = async (): Promise<string> => parse(pathIdSchema, (await context.params).id);
    return respond(
      (withinMs > ANSWER_WITHIN_MS ? withDeadline(ANSWER_WITHIN_MS, scope) : scope).then((known) =>
        handle({ ...known, request, id }),
      ),
      withinMs,
    );
  };
}

/** Holds a long poll only while its key works. The key is checked again at the end, before anything is sent. */
export async function whileKeyWorks<T>(request: Request, poll: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const checkKey = (): Promise<Scope> => withDeadline(ANSWER_WITHIN_MS, scopeOf(request, 'site'));
  const ended = new AbortController();
  async function keepChecking(): Promise<never> {
    for (;;) {
      // All of a process's polls check at the same moment, so that they share one query.
      await sleep(RECHECK_KEY_MS - (performance.now() % RECHECK_KEY_MS), undefined, { signal: ended.signal });
      await checkKey();
    }
  }
  try {
    const result = await Promise.race([poll(AbortSignal.any([request.signal, ended.signal])), keepChecking()]);
    await checkKey();
    return result;
  } finally {
    ended.abort();
  }
}

export function readQuery<T>(request: Request, schema: z.ZodType<T>): T {
  const query = new Map<string, string>();
  const mark = request.url.indexOf('?');
  for (const [name, value] of new URLSearchParams(mark < 0 ? '' : request.url.slice(mark))) {
    if (query.has(name)) throw new Problem('invalid_request', `${name.slice(0, 100)}: is given more than once`);
    query.set(name, value);
  }
  return parse(schema, Object.fromEntries(query));
}

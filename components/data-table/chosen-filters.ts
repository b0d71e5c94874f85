// The filters as they stand on screen. The address and the server's page follow only after a pause in typing.
import { useLayoutEffect, useSyncExternalStore } from 'react';

type Chosen = Record<string, string | null>;

const NONE: Chosen = {};
const listeners = new Set<() => void>();
let chosen = NONE;

function choose(values: Chosen): void {
  chosen = values;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useShareFilters(values: Chosen): void {
  useLayoutEffect(() => {
    choose(values);
    return () => choose(NONE);
  }, [values]);
}

/** `href`, with the chosen filters in place of those that it was rendered with. */
export function useFilteredHref(href: string): string {
  const values = useSyncExternalStore(
    subscribe,
    () => chosen,
    () => NONE,
  );
  const [path, search] = href.split('?');
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(values)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  query.delete('after');
  return [path, query.toString()].filter(Boolean).join('?');
}

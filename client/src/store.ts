/** Text by key, as Workers KV and Redis keep it. */
export interface CacheStore {
  get: (key: string) => Promise<string | null | undefined>;
  /** The value is of no use after `ttlMs`, so the store may drop it then. */
  set: (key: string, value: string, ttlMs: number) => unknown;
}

/** Holds at most `mostCharacters`, and drops what was written longest ago. */
export function memoryStore(mostCharacters: number): CacheStore {
  const entries = new Map<string, string>();
  let size = 0;
  function drop(key: string): void {
    const value = entries.get(key);
    if (value !== undefined) size -= key.length + value.length;
    entries.delete(key);
  }
  return {
    get: (key) => Promise.resolve(entries.get(key)),
    set(key, value) {
      drop(key);
      if (key.length + value.length > mostCharacters) return;
      entries.set(key, value);
      size += key.length + value.length;
      for (const oldest of entries.keys()) {
        if (size <= mostCharacters) break;
        drop(oldest);
      }
    },
  };
}

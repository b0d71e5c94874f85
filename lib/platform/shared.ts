const registry = ((globalThis as Record<symbol, unknown>)[Symbol.for('oarlock')] ??= new Map()) as Map<string, unknown>;

/** One value per process. The launcher, the routes and the pages each bundle their own copy of a module. */
export function shared<T>(name: string, create: () => T): T {
  if (!registry.has(name)) registry.set(name, create());
  return registry.get(name) as T;
}

export function forgetShared(name: string): void {
  registry.delete(name);
}

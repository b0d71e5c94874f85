export type Random = () => number;

/** Park and Miller's generator: the same seed tells the same story. */
export function seeded(seed: number): Random {
  const modulus = 2 ** 31 - 1;
  let state = ((Math.abs(seed) * 7919) % (modulus - 1)) + 1;
  return () => (state = (state * 48_271) % modulus) / modulus;
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[Math.floor(random() * items.length)] as T;
}

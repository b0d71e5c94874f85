/** The machine that saved something and the one that reads it may disagree about the time by this much. */
const CLOCK_SKEW_MS = 60_000;

/** What is dated in the future was saved under another clock, so its age is unknown, as it is for a time of 0. */
export function ageSince(savedAt: number): number {
  const age = Date.now() - savedAt;
  return savedAt > 0 && age > -CLOCK_SKEW_MS ? Math.max(age, 0) : Infinity;
}

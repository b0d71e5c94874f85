export const ATTENTION_STATES = ['unmapped', 'failed', 'invalid'] as const;
export const STATES = ['applied', 'stale', 'recorded', 'simulated', ...ATTENTION_STATES, 'dismissed'] as const;
export type State = (typeof STATES)[number];
export type AttentionState = (typeof ATTENTION_STATES)[number];

/** Delivered by Paddle, fetched from its event list, or written by Oarlock when the mirror differed from Paddle. */
export const SOURCES = ['delivered', 'fetched', 'correction'] as const;
export type Source = (typeof SOURCES)[number];

export interface Verdict {
  state: State;
  reason: string | null;
  /** What "Needs attention" groups it under: the state, a colon, and the price or the error. */
  causes: string[];
}

export function needsAttention(state: string): state is AttentionState {
  return (ATTENTION_STATES as readonly string[]).includes(state);
}

export function verdict(state: Exclude<State, 'unmapped'>, reason: string | null = null): Verdict {
  return { state, reason, causes: needsAttention(state) ? [`${state}:${reason?.slice(0, 200).toWellFormed()}`] : [] };
}

export function verdictOnPrices(unmapped: string[]): Verdict {
  if (unmapped.length === 0) return verdict('applied');
  const reason = `The status was applied, but ${unmapped.join(', ')} ${unmapped.length === 1 ? 'is' : 'are'} in no plan.`;
  return { state: 'unmapped', reason, causes: unmapped.map((id) => `unmapped:${id}`) };
}

export function parseCause(cause: string): { state: AttentionState; detail: string } {
  const colon = cause.indexOf(':');
  return { state: cause.slice(0, colon) as AttentionState, detail: cause.slice(colon + 1) };
}

export const STALE = verdict('stale', 'Something newer had already been applied.');

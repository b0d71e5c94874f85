import { EventEmitter } from 'node:events';
import { shared } from './shared';

export type Queue = 'upkeep' | 'reconcile' | 'bulk' | 'webhooks' | 'notify';

interface Signals {
  /** This process committed a change to the feed. */
  changed: [];
  /** A table now says that this queue has work. */
  owed: [Queue];
}

/** Hints within one process. Whoever listens also polls, so a lost one only costs time. */
export function signals(): EventEmitter<Signals> {
  return shared('signals', () => new EventEmitter<Signals>());
}

/** Aborted when the process has been asked to stop. */
export function shutdown(): AbortController {
  return shared('shutdown', () => new AbortController());
}

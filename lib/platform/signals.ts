import { EventEmitter, setMaxListeners } from 'node:events';
import { shared } from './shared';

/** Says that this process committed a change to the feed. Whoever listens also polls, for the other instances. */
export function feedSignal(): EventEmitter<{ changed: [] }> {
  return shared('feed signal', () => new EventEmitter<{ changed: [] }>());
}

/** Aborted when the process has been asked to stop. */
export function shutdown(): AbortController {
  return shared('shutdown', () => {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    return controller;
  });
}

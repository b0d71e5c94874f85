import pg from 'pg';
import { vi } from 'vitest';

/** The pool sends these when it chooses: its check for stalled sessions, and a new connection's settings. */
const POOLS_OWN = /^SELECT pg_terminate_backend|^SET SESSION/;

/** Runs `work`, and returns the statements that it sent to the database. */
export async function statementsOf(work) {
  const spy = vi.spyOn(pg.Client.prototype, 'query');
  try {
    await work();
    return spy.mock.calls
      .map(([query, values]) => ({ text: query.text ?? query, values: query.values ?? values }))
      .filter(({ text }) => !POOLS_OWN.test(text));
  } finally {
    spy.mockRestore();
  }
}

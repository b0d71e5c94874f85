import { OarlockError } from './error.ts';
import { Holdings } from './holdings.ts';
import { pause } from './pause.ts';
import { requireQuestion } from './question.ts';
import type { Answer, Change, ChangePage, Holding, Question } from './types.ts';

export interface ReplicaOptions {
  /** `check` throws once Oarlock has not been heard from for this long. With none it answers through any outage. */
  maxAgeMs?: number;
  /** Called for each change after the first sync, once `check` reflects it. */
  onChange?: (change: Change) => void;
  /** Called when Oarlock was restored from a backup and the replica has started again: any answer may have changed. */
  onReset?: () => void;
  /** Called for each failed attempt to follow the feed. The replica keeps trying. */
  onError?: (error: unknown) => void;
}

interface Feed {
  changes: (query: { after?: string; wait?: number; signal?: AbortSignal }) => Promise<ChangePage>;
}

interface Copy {
  holdings: Holdings;
  cursor?: string;
}

interface Saved {
  oarlock_replica: 1;
  cursor: string;
  synced_at: number;
  holdings: Holding[];
}

const LONGEST_WAIT_SECONDS = 25;

/** Follows the change feed and answers from memory, by the same code as the server. */
export class Replica {
  readonly #feed: Feed;
  readonly #options: ReplicaOptions;
  /** Answers come from `whole`. A first sync, or one after a restore, fills `filling` and then takes its place. */
  #whole?: Copy;
  #filling: Copy = { holdings: new Holdings() };
  #syncedAt = 0;
  #following?: { controller: AbortController; ready: Promise<void> };

  constructor(feed: Feed, options: ReplicaOptions = {}) {
    this.#feed = feed;
    this.#options = options;
  }

  /** Milliseconds since the replica was last known to be up to date; infinite before its first sync. */
  get ageMs(): number {
    return this.#whole ? Date.now() - this.#syncedAt : Infinity;
  }

  check(question: Question): Answer {
    requireQuestion(question);
    const { holdings } = this.#synced();
    const now = Date.now();
    if (now - this.#syncedAt > (this.#options.maxAgeMs ?? Infinity)) {
      throw new OarlockError(
        'too_old',
        `The replica last heard from Oarlock ${Math.round((now - this.#syncedAt) / 1000)} s ago.`,
      );
    }
    return holdings.answer(question, now);
  }

  /** Catches up once. This is all that a runtime without background work needs. */
  async sync(): Promise<void> {
    while (!(await this.#readPage(0)));
  }

  /**
   * Follows the feed until `stop`. Resolves after the first sync, or at once if a state was loaded.
   * It waits out an outage, and rejects only if the first sync is refused.
   */
  start(): Promise<void> {
    if (!this.#following) {
      const controller = new AbortController();
      this.#following = {
        controller,
        ready: new Promise((resolve, reject) => void this.#follow(controller.signal, resolve, reject)),
      };
    }
    return this.#following.ready;
  }

  stop(): void {
    this.#following?.controller.abort();
    this.#following = undefined;
  }

  /** The state as text, to keep wherever suits and `load` after a restart. */
  save(): string {
    const { holdings, cursor = '' } = this.#synced();
    return JSON.stringify({
      oarlock_replica: 1,
      cursor,
      synced_at: this.#syncedAt,
      holdings: holdings.all(),
    } satisfies Saved);
  }

  /** The state keeps the age it had. */
  load(text: string): void {
    const holdings = new Holdings();
    try {
      const saved = JSON.parse(text) as Saved;
      if (saved.oarlock_replica !== 1) throw new Error('Unknown format');
      for (const holding of saved.holdings) holdings.put(holding);
      this.#whole = this.#filling = { holdings, cursor: saved.cursor };
      this.#syncedAt = saved.synced_at;
    } catch (cause) {
      throw new OarlockError(
        'invalid_request',
        'That is not a state that `save` wrote, or it is cut short.',
        undefined,
        { cause },
      );
    }
  }

  #synced(): Copy {
    if (!this.#whole)
      throw new OarlockError(
        'not_synced',
        'The replica has not synced yet. Await `start()` or `sync()`, or `load` a saved state.',
      );
    return this.#whole;
  }

  /** True once there is nothing more to read. */
  async #readPage(wait: number, signal?: AbortSignal): Promise<boolean> {
    const copy = this.#filling;
    const after = copy.cursor;
    const page = await this.#feed.changes({ after, wait, signal }).catch((error: OarlockError) => {
      if (error.status !== 410) throw error;
      if (this.#filling === copy) this.#filling = { holdings: new Holdings() };
    });
    // Another read got there first, and this page may be the older news.
    if (!page || this.#filling !== copy || copy.cursor !== after) return false;
    for (const change of page.changes) copy.holdings.put((change.subscription ?? change.grant) as Holding);
    copy.cursor = page.cursor;
    const answering = this.#whole;
    if (!page.has_more) [this.#whole, this.#syncedAt] = [copy, Date.now()];
    if (answering === copy) for (const change of page.changes) this.#tell(() => this.#options.onChange?.(change));
    else if (answering && !page.has_more) this.#tell(() => this.#options.onReset?.());
    return !page.has_more;
  }

  #tell(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#options.onError?.(error);
    }
  }

  async #follow(signal: AbortSignal, ready: () => void, refused: (error: unknown) => void): Promise<void> {
    // A healthy replica must hear from Oarlock well within its maximum age.
    const wait = Math.min(LONGEST_WAIT_SECONDS, Math.floor((this.#options.maxAgeMs ?? Infinity) / 3000));
    for (let current = false, failures = 0; !signal.aborted;) {
      if (this.#whole) ready();
      try {
        current = await this.#readPage(current ? wait : 0, signal);
        failures = 0;
        if (current && wait === 0) await pause(100, signal);
      } catch (error) {
        if (signal.aborted) break;
        if (!this.#whole && [401, 403, 404].includes((error as OarlockError).status ?? 0)) {
          this.stop();
          return refused(error);
        }
        current = false;
        this.#options.onError?.(error);
        await pause(Math.min(100 * 2 ** (failures += 1), 3000) * (0.5 + Math.random() / 2), signal);
      }
    }
    ready();
  }
}

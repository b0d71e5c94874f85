import { Problem } from '../../platform/problem';

export interface Cursor {
  /** The last version that the reader was given. */
  after: number;
  /** The head when its first sync began. Up to there it is given only the changes that still stand. */
  until: number;
  /** The head when it was last given such a page. A holding left out of that page has a change up to here. */
  seen: number;
  /** True when the reader has been given every kind of change. */
  allKinds: boolean;
}

export function cursorGone(): Problem {
  return new Problem('gone', 'This cursor is from before a restore, or from another feed. Start again without one.');
}

export function cursorTooOld(): Problem {
  return new Problem('gone', 'This cursor is older than the history that retention keeps. Start again without one.');
}

/** `epoch.after`, followed by `until` and `seen` until the reader has passed them, and by `all`. */
export function formatCursor(epoch: string, { after, until, seen, allKinds }: Cursor): string {
  return [epoch, after, ...(seen > after ? [until, seen] : []), ...(allKinds ? ['all'] : [])].join('.');
}

/** Version 0.1.0 wrote no `seen`. */
export function parseCursor(text: string, feedEpoch: string): Cursor {
  const [, epoch, after, until = 0, seen = until, all] =
    /^([0-9a-f]{8})\.(\d{1,16})(?:\.(\d{1,16})(?:\.(\d{1,16}))?)?(\.all)?$/.exec(text) ?? [];
  if (!epoch) throw new Problem('invalid_request', 'after: is not a cursor from this feed');
  if (epoch !== feedEpoch) throw cursorGone();
  return { after: Number(after), until: Number(until), seen: Number(seen), allKinds: all !== undefined };
}

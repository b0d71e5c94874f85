import { randomInt } from 'node:crypto';
import type { Environment } from '../../platform/environment';
import { shared } from '../../platform/shared';

function highestVersions(): Map<Environment, number> {
  return shared('highest versions', () => new Map<Environment, number>());
}

/** The highest committed version that this process has seen. The database forgets it when it is put back. */
export function highestVersion(environment: Environment): number {
  return highestVersions().get(environment) ?? 0;
}

export function noteVersion(environment: Environment, version: number): void {
  highestVersions().set(environment, Math.max(version, highestVersion(environment)));
}

/**
 * The version of a transaction's first change. A counter would repeat itself after a snapshot restore or a failover, so a version
 * is the database's time in microseconds, which is a safe integer until the year 2255.
 *
 * The clock may be behind the feed, after a failover or a correction. Then the version steps past the highest that
 * this process has seen, and by a random amount, so that a cursor from a lost timeline matches nothing on this one.
 */
export function firstVersion(environment: Environment, head: number, now: Date): number {
  return Math.max(now.getTime() * 1000, Math.max(head, highestVersion(environment)) + randomInt(1, 1000));
}

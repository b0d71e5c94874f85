import { sumByKey, total, traffic } from '../../billing/journal/counts';
import type { Environment } from '../../platform/environment';
import { formatDay, plural } from '../../platform/format';
import { DAY, HOUR, now } from '../../platform/time';

export interface Bucket {
  label: string;
  applied: number;
  /** Duplicate, stale or simulated: harmless, and without effect. */
  skipped: number;
  unmapped: number;
  failed: number;
  slowest_ms: number | null;
}

const GROUPS: Record<string, 'applied' | 'unmapped' | 'failed'> = {
  applied: 'applied',
  recorded: 'applied',
  unmapped: 'unmapped',
  failed: 'failed',
  invalid: 'failed',
};

/** Deliveries by the hour for a day, or by the day for a month, in UTC. */
export async function readActivity(
  environment: Environment,
  span: 'day' | 'month',
): Promise<{ buckets: Bucket[]; speed: string }> {
  const [size, length] = span === 'day' ? [HOUR, 24] : [DAY, 30];
  const start = (Math.floor(now().getTime() / size) - length + 1) * size;
  const [outcomes, speeds] = await Promise.all([
    traffic(environment, 'outcome', new Date(start)),
    traffic(environment, 'speed', new Date(start)),
  ]);
  const buckets = Array.from({ length }, (_, index): Bucket => {
    const at = new Date(start + index * size);
    return {
      label: span === 'day' ? `${at.toISOString().slice(11, 16)} UTC` : formatDay(at).slice(0, -5),
      applied: 0,
      skipped: 0,
      unmapped: 0,
      failed: 0,
      slowest_ms: null,
    };
  });
  for (const { hour, key, count, slowest_ms } of outcomes) {
    const bucket = buckets[Math.floor((hour.getTime() - start) / size)];
    if (!bucket) continue;
    bucket[GROUPS[key] ?? 'skipped'] += count;
    bucket.slowest_ms = Math.max(bucket.slowest_ms ?? 1, slowest_ms);
  }
  const bands = sumByKey(speeds);
  const all = total(bands);
  return {
    buckets,
    speed:
      all === 0
        ? 'Nothing was delivered in this time.'
        : `${Math.floor((1000 * total(bands, ['50', '250'])) / all) / 10}% of ${plural(all, 'delivery', 'deliveries')} were answered within 250 ms.`,
  };
}

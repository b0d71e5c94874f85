import { useEffect, useState } from 'react';
import type { Hit } from '@/lib/operations/desk/search';

export interface Found {
  text: string;
  /** Null when the search itself failed, which must not read as "nobody found". */
  hits: Hit[] | null;
}

export async function find(environment: string, text: string, signal?: AbortSignal): Promise<Found> {
  const response = await fetch(`/${environment}/search?q=${encodeURIComponent(text.slice(0, 300).toWellFormed())}`, {
    signal,
  }).catch(() => null);
  return { text, hits: response?.ok ? ((await response.json().catch(() => null)) as Hit[] | null) : null };
}

/** The latest result, which may be for what was typed a moment ago. */
export function useSearch(environment: string, text: string): Found | null {
  const [found, setFound] = useState<Found | null>(null);
  useEffect(() => {
    if (!text.trim()) return;
    const controller = new AbortController();
    const timer = setTimeout(
      () =>
        void find(environment, text, controller.signal).then((result) => controller.signal.aborted || setFound(result)),
      120,
    );
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [environment, text]);
  return text.trim() ? found : null;
}

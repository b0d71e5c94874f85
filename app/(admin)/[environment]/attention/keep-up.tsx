'use client';

import { useRouter } from 'next/navigation';
import { useEffect, useRef } from 'react';
import { usePulse } from '@/components/shell/pulse';

/** Redraws the page when the sidebar has heard of problems other than those that it was drawn with. */
export function KeepUp({ digest }: { digest: string }): null {
  const router = useRouter();
  const pulse = usePulse();
  const askedAt = useRef(pulse.at);
  useEffect(() => {
    // A redraw could take away the row whose dialog is being read, so it waits for the next pulse.
    if (pulse.digest === digest || pulse.at === askedAt.current || document.querySelector('[role="dialog"]')) return;
    askedAt.current = pulse.at;
    router.refresh();
  }, [router, pulse, digest]);
  return null;
}

'use client';

import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import type { Pulse } from '@/lib/operations/desk/attention';

const POLL_MS = 4000;
const PulseContext = createContext<Pulse | null>(null);

/** Keeps the counts current without redrawing the page that is being read. */
export function PulseProvider({
  environment,
  rendered,
  children,
}: {
  environment: string;
  rendered: Pulse;
  children: ReactNode;
}): ReactNode {
  const [polled, setPolled] = useState(rendered);
  useEffect(() => {
    async function poll(): Promise<void> {
      const response = await fetch(`/${environment}/pulse`);
      if (response.ok) setPolled((await response.json()) as Pulse);
    }
    const timer = setInterval(() => document.hidden || void poll().catch(() => undefined), POLL_MS);
    return () => clearInterval(timer);
  }, [environment]);
  return <PulseContext value={polled.at > rendered.at ? polled : rendered}>{children}</PulseContext>;
}

export function usePulse(): Pulse {
  return use(PulseContext) as Pulse;
}

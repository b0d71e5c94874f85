'use client';

import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Doorway } from '@/components/ui/doorway';

export default function Failed({ retry }: { retry: () => void }): ReactNode {
  return (
    <Doorway
      title="This page could not be loaded"
      lead="The database may be unreachable. Paddle retries whatever is not acknowledged, so no event is lost meanwhile. The server’s log has the detail."
    >
      <Button tone="primary" onClick={retry}>
        Try again
      </Button>
    </Doorway>
  );
}

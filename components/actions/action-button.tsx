'use client';

import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Button, type Look } from '../ui/button';
import type { Action, Values } from './outcome';
import { useAction } from './use-action';

export function ActionButton({
  action,
  values,
  children,
  ...look
}: Look & { action: Action; values?: Values; children: ReactNode }): ReactNode {
  const [busy, run] = useAction(action, values);
  return (
    <Button
      {...look}
      busy={busy}
      onClick={() => run(new FormData(), ({ error }) => error && toast.error(error, { duration: 10_000 }))}
    >
      {children}
    </Button>
  );
}

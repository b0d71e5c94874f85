'use client';

import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { Button } from './button';

interface Props {
  open: boolean;
  onClose: () => void;
  title: string;
  lead?: ReactNode;
  children: ReactNode;
}

export function Dialog({ open, onClose, title, lead, children }: Props): ReactNode {
  const popup = useRef<HTMLDivElement>(null);
  // The focus never starts on a button, so a second Enter cannot confirm what has not been read.
  const initialFocus = (): HTMLElement | null =>
    popup.current?.querySelector('input:not([type=hidden]), select') ?? popup.current;
  return (
    <Base.Root open={open} onOpenChange={onClose} disablePointerDismissal>
      <Base.Portal>
        <Base.Backdrop className="fixed inset-0 z-30 bg-black/45" />
        <Base.Popup
          ref={popup}
          initialFocus={initialFocus}
          className="panel fixed top-[8dvh] left-1/2 z-40 max-h-[84dvh] w-[min(31rem,calc(100vw-1.5rem))] -translate-x-1/2 overflow-y-auto p-6 shadow-2xl outline-none"
        >
          <Base.Title className="pr-8 text-lg font-semibold tracking-tight">{title}</Base.Title>
          {lead && <Base.Description className="mt-1 text-muted">{lead}</Base.Description>}
          <div className="mt-5">{children}</div>
          <Button tone="quiet" small aria-label="Close" onClick={onClose} className="absolute top-5 right-4">
            <X aria-hidden />
          </Button>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

'use client';

import { type ReactNode, useState } from 'react';
import { Button, type Look } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { ActionForm, type FormProps } from './action-form';

interface Props extends Look, Omit<FormProps, 'submit' | 'beside'> {
  label: string;
  title: string;
  lead?: ReactNode;
  submit?: string;
}

/** A button that asks before it acts. */
export function ActionDialog({ label, tone, small, title, lead, submit = label, onDone, ...form }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  function done(): void {
    close();
    onDone?.();
  }
  return (
    <>
      <Button tone={tone} small={small} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </Button>
      <Dialog open={open} onClose={close} title={title} lead={lead}>
        <ActionForm
          submitTone={tone === 'danger' ? 'danger' : 'primary'}
          {...form}
          submit={submit}
          onDone={done}
          beside={
            <Button tone="quiet" onClick={close}>
              Cancel
            </Button>
          }
        />
      </Dialog>
    </>
  );
}

'use client';

import { type ReactNode, type SubmitEvent, useState } from 'react';
import { Button, type Look } from '../ui/button';
import { Callout } from '../ui/callout';
import { CodeBlock } from '../ui/copy';
import type { Action, Outcome, Values } from './outcome';
import { Preview } from './preview';
import { useAction } from './use-action';

export interface FormProps {
  action: Action;
  values?: Values;
  submit: string;
  submitTone?: Look['tone'];
  /** Other buttons for the same row. */
  beside?: ReactNode;
  onDone?: () => void;
  children?: ReactNode;
}

function oversized(form: HTMLFormElement): string | undefined {
  const input = form.querySelector<HTMLInputElement>('input[type=file]');
  return (input?.files?.[0]?.size ?? 0) > Number(input?.dataset.largest) ? input?.dataset.refusal : undefined;
}

export function ActionForm({
  action,
  values,
  submit,
  submitTone = 'primary',
  beside,
  onDone,
  children,
}: FormProps): ReactNode {
  const [{ error, preview, secret }, setOutcome] = useState<Outcome>({});
  const [busy, run] = useAction(action, values);
  const confirming = preview && ('impact' in preview || preview.links.possible);

  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const data = new FormData(form);
    if (oversized(form)) return setOutcome({ error: oversized(form) });
    if (confirming) data.set('confirmed', '1');
    run(data, (outcome) => {
      setOutcome(outcome);
      if (outcome.error || outcome.preview || outcome.secret || outcome.redirect) return;
      for (const input of form.querySelectorAll<HTMLInputElement>('input[type=password]')) input.value = '';
      onDone?.();
    });
  }

  if (secret) {
    return (
      <div className="space-y-4">
        <Callout tone="warn" title="Copy it now">
          It is not shown again.
        </Callout>
        <CodeBlock text={secret} what="New secret" />
        <Button tone="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    );
  }
  return (
    // A preview holds only for what was in the form when it was made.
    <form method="post" onSubmit={onSubmit} onChange={() => setOutcome({})} className="space-y-4">
      {children}
      <div aria-live="polite" className="empty:hidden">
        {error && <Callout tone="bad">{error}</Callout>}
        {preview && <Preview preview={preview} />}
      </div>
      <div className="flex flex-wrap gap-2">
        <Button type="submit" tone={confirming ? 'primary' : submitTone} busy={busy}>
          {confirming ? 'Confirm and save' : submit}
        </Button>
        {beside}
      </div>
    </form>
  );
}

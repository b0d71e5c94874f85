'use client';

import { useParams, useRouter } from 'next/navigation';
import { type ReactNode, useState } from 'react';
import { toast } from 'sonner';
import { ActionForm } from '@/components/actions/action-form';
import type { Action, Outcome, Preview } from '@/components/actions/outcome';
import { useAction } from '@/components/actions/use-action';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Field } from '@/components/ui/field';
import { Progress } from '@/components/ui/progress';
import type { BulkKind } from '@/lib/operations/attention/bulk';
import type { EventFilter } from '@/lib/billing/journal/filter';
import { formatNumber, plural, sentenceCase } from '@/lib/platform/format';
import { bulk, readBulk } from './actions';
import { summaryOf } from './bulk-summary';

const LEADS = {
  replay:
    'Each is applied again. A replay never moves a subscription backwards, and one bad event does not stop the rest. Dismissed events are left out unless you chose them.',
  dismiss:
    'Those that need attention leave the list and stay in the journal. Nobody’s access changes. A sale or refund that the mirror lacks stays a problem until it has it.',
  void: 'For events that may be forged, or are another Paddle account’s. They can never be replayed again. Afterwards, run a forced resync to repair the mirror.',
};

/** In a toast, because the row that started it may be gone before it ends. */
async function follow(environment: string, first: NonNullable<Outcome['bulk']>): Promise<void> {
  const form = new FormData();
  form.set('environment', environment);
  form.set('id', first.id);
  let progress = first;
  while (!progress.finished) {
    const { done, total } = progress;
    toast(
      <div className="w-72 space-y-2">
        {formatNumber(done)} of {plural(total, 'event')}
        <Progress done={done} total={total} label="Bulk action" />
      </div>,
      { id: first.id, duration: Infinity },
    );
    await new Promise((resolve) => setTimeout(resolve, 500));
    progress = (await readBulk(form).catch(() => null))?.bulk ?? progress;
  }
  const { tone, text } = summaryOf(progress.outcomes);
  toast[tone](text, { id: first.id, duration: 8000 });
}

/** The count first, then progress, then the outcome. */
export function BulkButton({
  kind,
  filter,
  label,
  onDone,
}: {
  kind: BulkKind;
  filter: EventFilter;
  label: string;
  onDone?: () => void;
}): ReactNode {
  const router = useRouter();
  const { environment } = useParams<{ environment: string }>();
  const values = { kind, filter: JSON.stringify(filter) };
  const [counting, runCount] = useAction(bulk, values);
  const [preview, setPreview] = useState<Preview>();
  const title = `${sentenceCase(kind)} ${plural(preview && 'events' in preview ? preview.events : 0, 'event')}`;

  const begin: Action = async (form) => {
    const outcome = await bulk(form);
    if (outcome.preview) setPreview(outcome.preview);
    if (outcome.bulk) void follow(environment, outcome.bulk).then(() => router.refresh());
    return outcome;
  };
  function close(): void {
    setPreview(undefined);
    onDone?.();
  }
  return (
    <>
      <Button
        small
        tone={kind === 'void' ? 'danger' : 'plain'}
        busy={counting}
        onClick={() =>
          runCount(new FormData(), (outcome) =>
            outcome.preview ? setPreview(outcome.preview) : toast.error(outcome.error),
          )
        }
      >
        {label}
      </Button>
      <Dialog open={preview !== undefined} onClose={() => setPreview(undefined)} title={`${title}?`} lead={LEADS[kind]}>
        <ActionForm
          action={begin}
          values={values}
          previewed={preview}
          submit={title}
          submitTone={kind === 'void' ? 'danger' : 'primary'}
          onDone={close}
        >
          {kind !== 'replay' && <Field label="Note" name="note" hint="Why, for whoever looks next." required />}
        </ActionForm>
      </Dialog>
    </>
  );
}

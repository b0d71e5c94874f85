'use client';

import { useParams, useRouter } from 'next/navigation';
import { type ReactNode, useState } from 'react';
import { toast } from 'sonner';
import { ActionForm } from '@/components/actions/action-form';
import type { Action, Outcome } from '@/components/actions/outcome';
import { useAction } from '@/components/actions/use-action';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Field } from '@/components/ui/field';
import { Progress } from '@/components/ui/progress';
import type { BulkKind } from '@/lib/billing/ingest/bulk';
import type { EventFilter } from '@/lib/billing/journal/filter';
import { formatNumber, plural, sentenceCase } from '@/lib/platform/format';
import { beginBulk, countForBulk, readBulk } from './actions';

const LEADS = {
  replay:
    'Each is applied again. A replay never moves a subscription backwards, and one bad event does not stop the rest.',
  dismiss: 'Those that need attention leave the list and stay in the journal. Nobody’s access changes.',
  void: 'For events that may be forged. They can never be replayed again. Afterwards, run a forced resync to repair the mirror.',
};

/** In a toast, because the row that started it may be gone before it ends. */
async function follow(environment: string, first: NonNullable<Outcome['bulk']>): Promise<void> {
  const form = new FormData();
  form.set('environment', environment);
  form.set('id', first.id);
  let bulk = first;
  while (!bulk.finished) {
    const { done, total } = bulk;
    toast(
      <div className="w-72 space-y-2">
        {formatNumber(done)} of {plural(total, 'event')}
        <Progress done={done} total={total} label="Bulk action" />
      </div>,
      { id: first.id, duration: Infinity },
    );
    await new Promise((resolve) => setTimeout(resolve, 500));
    bulk = (await readBulk(form).catch(() => null))?.bulk ?? bulk;
  }
  const outcomes = Object.entries(bulk.outcomes).map(
    ([outcome, count]) => `${formatNumber(count)} ${outcome.replace('_', ' ')}`,
  );
  toast.success(`Finished: ${outcomes.join(', ') || 'nothing was left to do'}.`, { id: first.id, duration: 8000 });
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
  const [counting, runCount] = useAction(countForBulk, values);
  const [count, setCount] = useState<number | null>(null);
  const title = `${sentenceCase(kind)} ${plural(count ?? 0, 'event')}`;

  const begin: Action = async (form) => {
    const outcome = await beginBulk(form);
    if (outcome.bulk) void follow(environment, outcome.bulk).then(() => router.refresh());
    return outcome;
  };
  function close(): void {
    setCount(null);
    onDone?.();
  }
  return (
    <>
      <Button
        small
        tone={kind === 'void' ? 'danger' : 'plain'}
        busy={counting}
        onClick={() =>
          runCount(new FormData(), ({ bulk, error }) => (bulk ? setCount(bulk.total) : toast.error(error)))
        }
      >
        {label}
      </Button>
      <Dialog open={count !== null} onClose={() => setCount(null)} title={`${title}?`} lead={LEADS[kind]}>
        <ActionForm
          action={begin}
          values={values}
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

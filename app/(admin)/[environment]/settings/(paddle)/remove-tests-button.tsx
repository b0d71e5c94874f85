'use client';

import { type ReactNode, useState } from 'react';
import { toast } from 'sonner';
import { ActionForm } from '@/components/actions/action-form';
import type { Action, Preview } from '@/components/actions/outcome';
import { ImpactPreview } from '@/components/actions/preview';
import { useAction } from '@/components/actions/use-action';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { plural } from '@/lib/platform/format';
import { removeTests } from './actions';

/** The dialog opens on the preview. */
export function RemoveTestsButton(): ReactNode {
  const [previewing, run] = useAction(removeTests);
  const [preview, setPreview] = useState<Preview>();
  const close = (): void => setPreview(undefined);
  const title = `Remove ${plural(preview && 'events' in preview ? preview.events : 0, 'test event')}`;
  const confirm: Action = async (form) => {
    const outcome = await removeTests(form);
    if (outcome.preview) setPreview(outcome.preview);
    return outcome;
  };
  return (
    <>
      <Button
        small
        aria-haspopup="dialog"
        busy={previewing}
        onClick={() =>
          run(new FormData(), (outcome) => (outcome.preview ? setPreview(outcome.preview) : toast.error(outcome.error)))
        }
      >
        Remove test traffic
      </Button>
      <Dialog
        open={preview !== undefined}
        onClose={close}
        title={`${title}?`}
        lead="They are deleted for good, with the subscriptions and customers that they made up, which your site is told were canceled. A real subscription that the simulator named stays as it is, with its events."
      >
        <ActionForm
          action={confirm}
          previewed={preview}
          submit={title}
          submitTone="danger"
          onDone={close}
          beside={
            <Button tone="quiet" onClick={close}>
              Cancel
            </Button>
          }
        >
          {preview && 'impact' in preview && !preview.changed && <ImpactPreview impact={preview.impact} />}
        </ActionForm>
      </Dialog>
    </>
  );
}

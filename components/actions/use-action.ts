import { useParams, useRouter } from 'next/navigation';
import { useTransition } from 'react';
import { toast } from 'sonner';
import type { Action, Outcome, Values } from './outcome';

type Run = (form: FormData, then: (outcome: Outcome) => void) => void;

/** A browser refuses to send a file that has changed since it was chosen, and reports that as a network failure. */
async function staleFileIn(form: FormData): Promise<Outcome | undefined> {
  for (const [field, value] of form) {
    if (typeof value === 'string' || !value.name) continue;
    try {
      await value.arrayBuffer();
    } catch {
      return {
        field,
        error: 'The file has changed or moved since you chose it, so nothing was saved. Choose it again.',
      };
    }
  }
  return undefined;
}

/** Adds the environment, and on success says so and brings the page up to date. */
export function useAction(action: Action, values: Values = {}): [busy: boolean, run: Run] {
  const { environment = '' } = useParams<{ environment?: string }>();
  const router = useRouter();
  const [busy, startTransition] = useTransition();
  const run: Run = (form, then) =>
    startTransition(async () => {
      for (const [name, value] of Object.entries({ ...values, environment })) form.set(name, value);
      const outcome = await action(form).catch(
        async (): Promise<Outcome> =>
          (await staleFileIn(form)) ?? { error: 'Oarlock did not answer. Reload the page and try again.' },
      );
      then(outcome);
      if (outcome.message) toast.success(outcome.message);
      if (outcome.warning) toast.warning(outcome.warning, { duration: 10_000 });
      const { redirect, preview } = outcome;
      if (redirect) startTransition(() => router.push(redirect));
      else if (!preview && !outcome.error) startTransition(() => router.refresh());
    });
  return [busy, run];
}

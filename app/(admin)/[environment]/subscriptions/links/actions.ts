'use server';

import type { LinkPreview, Outcome } from '@/components/actions/outcome';
import { importLinks, type LinkPlan, planLinks, type PlannedLink } from '@/lib/billing/links/link-import';
import { isTransactionId } from '@/lib/billing/links/linkable';
import { digestOf } from '@/lib/platform/digest';
import { formatNumber, plural } from '@/lib/platform/format';
import { Problem } from '@/lib/platform/problem';
import { act, besideField, ifConfirmed } from '../../../act';

const MOST_SHOWN = 500;

function countOf(links: PlannedLink[]): string {
  const payments = links.filter(({ id }) => isTransactionId(id)).length;
  const subscriptions = plural(links.length - payments, 'subscription');
  if (payments === 0) return subscriptions;
  return `${payments < links.length ? `${subscriptions} and ` : ''}${plural(payments, 'payment')}`;
}

function previewOf({ links, errors }: LinkPlan): LinkPreview {
  const changes = links.filter(({ unchanged }) => !unchanged);
  const moves = changes.filter(({ was, account }) => was && was !== account).length;
  const summary = [
    `${countOf(changes)} will be linked${moves > 0 ? `, ${formatNumber(moves)} of them away from another account` : ''}.`,
    links.length > changes.length && `${formatNumber(links.length - changes.length)} already have that link.`,
    errors.length > 0 && `${plural(errors.length, 'row has an error and is', 'rows have errors and are')} left out.`,
    Math.max(changes.length, errors.length) > MOST_SHOWN && `The first ${MOST_SHOWN} are shown.`,
  ];
  return {
    summary: summary.filter(Boolean).join(' '),
    possible: links.length > 0,
    errors: errors.slice(0, MOST_SHOWN).map(({ row, error }) => `Row ${row}: ${error}`),
    changes: changes
      .slice(0, MOST_SHOWN)
      .map(
        ({ row, id, account, resource, was }) =>
          `Row ${row}: ${id} → ${account}${resource ? `, for ${resource}` : ''}${was && was !== account ? ` (now ${was})` : ''}`,
      ),
  };
}

export async function uploadLinks(form: FormData): Promise<Outcome> {
  return act('support', form, async (visit, field) => {
    const file = form.get('file');
    if (!(file instanceof File)) throw new Problem('invalid_request', 'Choose a file.', 'file');
    const bytes = Buffer.from(await file.arrayBuffer());
    const plan = await besideField('file', () => planLinks(visit.environment, bytes));
    return ifConfirmed(field, { links: previewOf(plan), digest: digestOf(plan) }, async () => {
      await importLinks(visit, plan);
      const changed = plan.links.filter(({ unchanged }) => !unchanged);
      const list = plan.links.every(({ id }) => isTransactionId(id)) ? 'purchases' : 'subscriptions';
      return { message: `Linked ${countOf(changed)}.`, redirect: `/${visit.environment}/${list}` };
    });
  });
}

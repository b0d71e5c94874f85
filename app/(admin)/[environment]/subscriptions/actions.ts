'use server';

import type { LinkPreview, Outcome } from '@/components/actions/outcome';
import type { Scope } from '@/lib/admin/audit';
import { importLinks, type LinkPlan, planLinks, type PlannedLink } from '@/lib/billing/links/link-import';
import { isTransactionId } from '@/lib/billing/links/linkable';
import { setLink, setPaymentLink } from '@/lib/billing/links/links';
import { type Link, linkSchema } from '@/lib/billing/links/tokens';
import { digestOf } from '@/lib/platform/digest';
import { formatNumber, plural } from '@/lib/platform/format';
import { parse, Problem } from '@/lib/platform/problem';
import { fetchSubscription } from '@/lib/operations/reconcile/fetch';
import { act, besideField, ifConfirmed } from '../../act';

const MOST_SHOWN = 500;

async function saveLink(scope: Scope, id: string, link: Link | null): Promise<void> {
  await (isTransactionId(id) ? setPaymentLink : setLink)(scope, id, link);
}

export async function link(form: FormData): Promise<Outcome> {
  return act('support', form, async (visit, field) => {
    const given = parse(linkSchema, { account: field('account').trim(), resource: field('resource').trim() || null });
    await saveLink(visit, field('id'), given);
    return `Linked to ${given.account}.`;
  });
}

export async function unlink(form: FormData): Promise<Outcome> {
  return act('support', form, (visit, field) => saveLink(visit, field('id'), null).then(() => 'Unlinked.'));
}

export async function fetchFromPaddle(form: FormData): Promise<Outcome> {
  return act('support', form, (visit, field) => fetchSubscription(visit, field('id')));
}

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

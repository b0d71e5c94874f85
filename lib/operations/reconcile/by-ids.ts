import { listPage, type ListPage, type PaddleAccess } from '../../paddle/api';
import { microsNow } from '../../paddle/timestamp';

/** `most` is as many as Paddle gives to a page, or as fit comfortably in a URL. */
export const BY_ID = {
  subscriptions: { form: /^sub_[a-z\d]{26}$/, most: 100 },
  transactions: { form: /^txn_[a-z\d]{26}$/, most: 30 },
  adjustments: { form: /^adj_[a-z\d]{26}$/, most: 50 },
  customers: { form: /^ctm_[a-z\d]{26}$/, most: 100 },
};

/** Asks about up to `most` ids. Paddle refuses a whole request over one that is not in its form, so those are left out. */
export async function readByIds(
  access: PaddleAccess,
  resource: keyof typeof BY_ID,
  ids: string[],
  query: Record<string, string> = {},
): Promise<ListPage> {
  const askable = ids.filter((id) => BY_ID[resource].form.test(id));
  if (askable.length > 0) return listPage(access, resource, { id: askable.join(','), ...query });
  return { rows: [], readAt: microsNow(), paddleTime: 0, lastId: null, hasMore: false, estimatedTotal: 0 };
}

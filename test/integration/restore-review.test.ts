import { expect, it } from 'vitest';
import { revokeDestination } from '@/lib/admin/settings/destinations';
import { markRestoreReviewed, unreviewedRestore } from '@/lib/admin/settings/restore-review';
import { sweepAndRunJobs, withJobs } from '../support/jobs';
import { ADMIN, api, bought, keys, sql, withOarlock } from '../support/oarlock';
import { snapshot } from '../support/snapshot';

withOarlock();
withJobs();

const RESTORED = {
  code: 'database_restored',
  severity: 'warning',
  fix: expect.stringMatching(/revoked.*removed.*erased/),
};

async function problems(key = keys.manage) {
  await sweepAndRunJobs();
  return (await api('/status', { key })).body.problems;
}
const shown = async () => (await unreviewedRestore()).toISOString();

it('warns in both environments after a rewind, until an admin has reviewed it', async () => {
  await bought();
  expect(await problems()).toEqual([]);
  const putBack = await snapshot();
  await bought();
  const { cursor } = (await api('/changes')).body;
  await revokeDestination(ADMIN, 'Paddle');
  await putBack();
  expect(await problems()).toMatchObject([RESTORED]);
  expect(await problems(keys.sandbox)).toMatchObject([RESTORED]);
  expect((await api('/status')).body).toMatchObject({ ok: true, needs_attention: 1 });

  await markRestoreReviewed(ADMIN.actor, await shown());
  // A reader that comes back late tells of the same restore.
  expect((await api(`/changes?after=${cursor}`)).status).toBe(410);
  expect([await problems(), await problems(keys.sandbox)]).toEqual([[], []]);
  expect(await sql(`SELECT actor FROM audit_entries WHERE action = 'restore.reviewed'`)).toEqual([
    { actor: ADMIN.actor },
  ]);
});

it('does not clear a later restore than the one that the admin was shown', async () => {
  const putBack = await snapshot();
  const rewind = () => bought().then(putBack).then(sweepAndRunJobs);
  await rewind();
  const first = await shown();
  await rewind();
  await expect(markRestoreReviewed(ADMIN.actor, first)).rejects.toThrow('another restore');
  expect(await problems()).toMatchObject([RESTORED]);
});

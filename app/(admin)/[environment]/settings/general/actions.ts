'use server';

import type { Outcome } from '@/components/actions/outcome';
import { environmentSchema } from '@/lib/platform/environment';
import { parse } from '@/lib/platform/problem';
import { setRetention } from '@/lib/admin/settings/environment-settings';
import { setDefaultEnvironment } from '@/lib/admin/settings/installation';
import { act } from '../../../act';

export async function saveDefaultEnvironment(form: FormData): Promise<Outcome> {
  return act('admin', form, ({ actor }, field) =>
    setDefaultEnvironment(actor, parse(environmentSchema, field('default'))).then(() => 'Saved.'),
  );
}

export async function saveRetention(form: FormData): Promise<Outcome> {
  return act('admin', form, (visit, field) => setRetention(visit, field('days').trim()).then(() => 'Retention saved.'));
}

import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import { Card } from '@/components/ui/card';
import { Field, SelectField } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import { environmentInUse } from '@/lib/admin/auth/landing';
import { ENVIRONMENTS } from '@/lib/platform/environment';
import { sentenceCase } from '@/lib/platform/format';
import { settingsOf } from '@/lib/admin/settings/environment-settings';
import type { PageProps } from '../../../query';
import { saveDefaultEnvironment, saveRetention } from './actions';

export default async function GeneralSettingsPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  const [inUse, { retention_days }] = await Promise.all([environmentInUse(), settingsOf(environment)]);
  return (
    <>
      <Card
        title="Environment"
        lead="Sandbox and production both run all the time, each with its own destinations, plans and keys."
      >
        <ActionForm action={saveDefaultEnvironment} submit="Save environment" submitTone="plain">
          <SelectField
            label="Open after signing in"
            name="default"
            defaultValue={inUse}
            options={ENVIRONMENTS.map((each) => [each, sentenceCase(each)])}
          />
        </ActionForm>
      </Card>
      <Card
        title="Retention"
        lead="Drops old payloads and repeated deliveries, once an hour and for good. Event ids, timelines, the delivery that brought each event and whatever still needs attention are kept."
      >
        <ActionForm action={saveRetention} submit="Save retention" submitTone="plain">
          <Field
            label="Days to keep them"
            name="days"
            type="number"
            min={1}
            max={3650}
            placeholder="For ever"
            defaultValue={retention_days ?? ''}
          />
        </ActionForm>
      </Card>
    </>
  );
}

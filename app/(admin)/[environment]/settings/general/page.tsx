import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import { Callout } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { Field, SelectField } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import { environmentInUse } from '@/lib/admin/auth/landing';
import { ENVIRONMENTS } from '@/lib/platform/environment';
import { formatMoment, sentenceCase } from '@/lib/platform/format';
import { settingsOf } from '@/lib/admin/settings/environment-settings';
import type { PageProps } from '../../../query';
import { saveDefaultEnvironment, saveFeedRetention, saveRetention } from './actions';

function DaysField({ label, days }: { label: string; days: number | null }): ReactNode {
  return (
    <Field
      label={label}
      name="days"
      type="number"
      min={1}
      max={3650}
      placeholder="For ever"
      defaultValue={days ?? ''}
    />
  );
}

export default async function GeneralSettingsPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  const [inUse, { retention_days, feed_retention_days, feed_horizon_at }] = await Promise.all([
    environmentInUse(),
    settingsOf(environment),
  ]);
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
          <DaysField label="Days to keep them" days={retention_days} />
        </ActionForm>
      </Card>
      <Card
        title="History of answers"
        lead="The change feed records what your site was told, and when. This drops the old part, once an hour and for good. Today’s answers, Paddle’s events, the counts and webhooks that are still owed are kept."
      >
        <ul aria-label="What is lost" className="list-disc space-y-1 pl-5">
          <li>“As of” cannot say what the answer was before then.</li>
          <li>
            Timelines lose when access began and ended. An account’s timeline starts there, and its former holdings are
            forgotten.
          </li>
          <li>A replica or feed reader that is further behind gets a 410, and syncs again from the start.</li>
        </ul>
        {feed_horizon_at && (
          <Callout tone="neutral">
            History up to {formatMoment(feed_horizon_at)} has been dropped. Keeping more days does not bring it back.
          </Callout>
        )}
        <ActionForm action={saveFeedRetention} submit="Save history" submitTone="plain">
          <DaysField label="Days of history to keep" days={feed_retention_days} />
        </ActionForm>
      </Card>
    </>
  );
}

import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ActionForm } from '@/components/actions/action-form';
import { Callout } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { Field, SelectField } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import type { Channel } from '@/lib/operations/notify/channels';
import { lastNoticeError } from '@/lib/operations/notify/notices';
import { config } from '@/lib/platform/config';
import { installation } from '@/lib/admin/settings/installation';
import type { PageProps } from '../../../query';
import { saveEmail, saveHour, saveWebhook, sendTest } from './actions';

const HOURS = Array.from({ length: 24 }, (_, hour): [string, string] => [
  String(hour),
  `${String(hour).padStart(2, '0')}:00 UTC`,
]);

async function Trouble({ channel }: { channel: Channel }): Promise<ReactNode> {
  const error = await lastNoticeError(channel);
  return (
    error && (
      <Callout tone="bad" title="A message could not be sent, and is being retried">
        {error}
      </Callout>
    )
  );
}

export default async function NotificationsPage(props: PageProps): Promise<ReactNode> {
  await guardPage(props.params, 'admin');
  const { notify_emails, notify_from, notify_webhook, digest_hour } = await installation();
  const test = (channel: Channel): ReactNode => (
    <ActionButton action={sendTest} values={{ channel }}>
      Send a test
    </ActionButton>
  );
  return (
    <>
      <Card title="Email" lead="For the daily digest, and for alerts: each cause once, then an all-clear.">
        {!config().SMTP_URL && (
          <Callout tone="neutral">
            To send email, set <code>SMTP_URL</code> and restart Oarlock.
          </Callout>
        )}
        <Trouble channel="email" />
        <ActionForm
          action={saveEmail}
          submit="Save addresses"
          submitTone="plain"
          beside={notify_emails.length > 0 && test('email')}
        >
          <div className="grid items-start gap-4 sm:grid-cols-2">
            <Field
              label="To"
              name="recipients"
              defaultValue={notify_emails.join(', ')}
              hint="With commas between. Empty turns email off."
            />
            <Field
              label="From"
              name="from"
              defaultValue={notify_from ?? ''}
              hint="An address that your mail server may send from."
            />
          </div>
        </ActionForm>
      </Card>
      <Card
        title="Slack-compatible webhook"
        lead={
          notify_webhook
            ? 'A URL is saved. It works as a password, so it is not shown.'
            : 'The same digest and alerts, in Slack or anything that takes its format.'
        }
      >
        <Trouble channel="webhook" />
        <ActionForm
          action={saveWebhook}
          submit="Save webhook"
          submitTone="plain"
          beside={
            notify_webhook && (
              <>
                {test('webhook')}
                <ActionButton tone="danger" action={saveWebhook}>
                  Remove
                </ActionButton>
              </>
            )
          }
        >
          <Field
            label="Webhook URL"
            name="url"
            type="password"
            autoComplete="new-password"
            required
            hint="For Discord, add /slack to the end of its webhook URL."
          />
        </ActionForm>
      </Card>
      <Card title="Daily digest" lead="It is sent on good days too, so that a missing one means something.">
        <ActionForm action={saveHour} submit="Save time" submitTone="plain">
          <SelectField label="Sent at" name="hour" options={HOURS} defaultValue={digest_hour} />
        </ActionForm>
      </Card>
    </>
  );
}

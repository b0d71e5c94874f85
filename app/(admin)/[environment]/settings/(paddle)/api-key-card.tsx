import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Callout } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Time } from '@/components/ui/time';
import { PADDLE_MENUS } from '@/lib/paddle/menus';
import { formatDay } from '@/lib/platform/format';
import { now } from '@/lib/platform/time';
import type { DestinationCheck } from '@/lib/operations/reconcile/destination-check';
import type { EnvironmentSettings } from '@/lib/admin/settings/environment-settings';
import { paddleKeyExpiry } from '@/lib/admin/settings/paddle-key';
import { checkPaddleSide, removeKey, saveKey } from './actions';

function PaddleSide({ check }: { check: DestinationCheck | null }): ReactNode {
  const again = (
    <ActionButton small action={checkPaddleSide}>
      Check Paddle’s side
    </ActionButton>
  );
  if (!check || check.unchecked) {
    return (
      <Callout tone="neutral" title="Paddle’s side has not been checked" actions={again}>
        {check?.unchecked} This check is optional: it needs <code>notification_setting.read</code>, which also reveals
        your signing secrets.
      </Callout>
    );
  }
  const well = check.problems.length === 0;
  return (
    <Callout
      tone={well ? 'good' : 'bad'}
      title={
        well
          ? 'A destination in Paddle points here, is active and has the needed events'
          : 'Paddle’s side needs a change'
      }
      actions={again}
    >
      {[...check.problems, ...check.advice].join(' ')} Checked <Time at={check.checked_at} />.
    </Callout>
  );
}

export async function ApiKeyCard({ settings }: { settings: EnvironmentSettings }): Promise<ReactNode> {
  const saved = settings.paddle_key !== null;
  const expiry = await paddleKeyExpiry(settings);
  const actions = (
    <>
      <ActionDialog
        small
        label={saved ? 'Replace key' : 'Save a key'}
        submit="Save key"
        title={`Paddle API key for ${settings.environment}`}
        action={saveKey}
        lead={`In Paddle, open ${PADDLE_MENUS.apiKeys}. Give the key read access to subscriptions, customers, notifications, prices and products. If your site links to Paddle’s customer portal, add write access to customer portal sessions.`}
      >
        <Field
          label="API key"
          name="key"
          type="password"
          autoComplete="new-password"
          hint="It is stored encrypted, and never shown again."
          required
        />
        <Field label="Expires on" name="expires" type="date" hint="Optional. You are alerted a week before." />
      </ActionDialog>
      {saved && (
        <ActionDialog
          small
          tone="danger"
          label="Remove"
          title="Remove the API key?"
          lead="Reconciliation stops. Deliveries carry on."
          action={removeKey}
        />
      )}
    </>
  );
  return (
    <div id="api-key" className="scroll-mt-20">
      <Card
        title="Paddle API key"
        actions={actions}
        lead={
          saved
            ? `A key is saved${expiry ? `, ${expiry < now() ? 'and it expired on' : 'good until'} ${formatDay(expiry)}` : ''}. Oarlock reads with it. Portal links, its only write, need the optional customer_portal_session.write permission.`
            : 'With a key Oarlock imports your subscriptions, and heals what Paddle failed to deliver. Its only write is to ask for a customer portal link.'
        }
      >
        {saved && <PaddleSide check={settings.destination_check as DestinationCheck | null} />}
      </Card>
    </div>
  );
}

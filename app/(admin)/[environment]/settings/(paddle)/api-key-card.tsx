import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Callout } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Time } from '@/components/ui/time';
import { isPolled, isReachable } from '@/lib/admin/settings/addresses';
import { PADDLE_MENUS } from '@/lib/paddle/menus';
import { formatDay } from '@/lib/platform/format';
import { checkOfThisAddress, type DestinationCheck } from '@/lib/operations/reconcile/destination-check';
import type { EnvironmentSettings } from '@/lib/admin/settings/environment-settings';
import { paddleKeyState } from '@/lib/admin/settings/paddle-key';
import { removeKey, saveKey } from './actions';
import { RequestButton } from '@/components/actions/request-button';
import { MendDialog } from './connect-dialogs';

function PaddleSide({ check }: { check: DestinationCheck | null }): ReactNode {
  const again = (
    <RequestButton small path="settings/check">
      Check Paddle’s side
    </RequestButton>
  );
  if (!check?.checked_at) {
    return (
      <Callout tone="neutral" title="Paddle’s side has not been checked" actions={again}>
        {check?.unchecked} This check is optional: it needs <code>notification_setting.read</code>, which also reveals
        your signing secrets.
      </Callout>
    );
  }
  const well = check.problems.length === 0;
  const titleWhenWell = check.unchecked
    ? 'Paddle’s side could not be checked again'
    : 'A destination in Paddle points here, is active and has the needed events';
  return (
    <Callout
      tone={well ? (check.unchecked ? 'neutral' : 'good') : 'bad'}
      title={well ? titleWhenWell : 'Paddle’s side needs a change'}
      actions={
        <>
          {check.problems.length + check.advice.length > 0 && isReachable() && <MendDialog />}
          {again}
        </>
      }
    >
      {[...check.problems, ...check.advice].join(' ')} {check.unchecked ? 'Last read' : 'Checked'}{' '}
      <Time at={check.checked_at} />
      {check.unchecked && well && ', when it was in order'}.
      {check.unchecked && ` The latest try failed. ${check.unchecked}`}
    </Callout>
  );
}

export async function ApiKeyCard({ settings }: { settings: EnvironmentSettings }): Promise<ReactNode> {
  const saved = settings.paddle_key !== null;
  const { expiry, fault } = await paddleKeyState(settings.environment);
  const check = checkOfThisAddress(settings.environment, settings.destination_check);
  const actions = (
    <>
      <ActionDialog
        small
        label={saved ? 'Replace key' : 'Save a key'}
        submit="Save key"
        title={`Paddle API key for ${settings.environment}`}
        action={saveKey}
        lead={`In Paddle, open ${PADDLE_MENUS.apiKeys}. Give the key read access to subscriptions, customers, notifications, prices and products, and to transactions and adjustments if you sell one-time purchases. Notification settings are optional. If your site links to Paddle’s customer portal, add write access to customer portal sessions.`}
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
            ? `A key is saved${expiry && !fault ? `, good until ${formatDay(expiry)}` : ''}. Oarlock reads with it. Portal links need customer_portal_session.write, and changing or cancelling a subscription needs subscription.write.`
            : 'With a key Oarlock imports your subscriptions, and heals what Paddle failed to deliver. It writes only when your site or an admin asks.'
        }
      >
        {fault && (
          <Callout tone="bad" title={fault.message}>
            Create a new key in Paddle, and replace this one.
          </Callout>
        )}
        {saved && (!isPolled(settings.environment) || Boolean(check?.problems.length)) && <PaddleSide check={check} />}
      </Card>
    </div>
  );
}

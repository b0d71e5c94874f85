import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import type { Look } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';
import { Field } from '@/components/ui/field';
import { isPolled, isReachable } from '@/lib/admin/settings/addresses';
import { PADDLE_MENUS } from '@/lib/paddle/menus';
import type { Environment } from '@/lib/platform/environment';
import { changeSecret, connect } from './actions';

function LentKey(): ReactNode {
  return (
    <Field
      label="A key to lend"
      name="lent"
      type="password"
      autoComplete="new-password"
      hint="Optional, for when Oarlock’s own key lacks notification_setting.write, which can read every signing secret. It is used once, and not stored."
    />
  );
}

export function ConnectDialog({
  environment,
  hasKey,
  ...look
}: Look & { environment: Environment; hasKey: boolean }): ReactNode {
  const destination = isPolled(environment) ? '' : ', and write access to notification settings';
  return (
    <ActionDialog
      small
      {...look}
      label="Connect Paddle"
      submit="Connect"
      title={`Connect ${environment}`}
      lead={`In Paddle, open ${PADDLE_MENUS.apiKeys}. Create a key with read access to subscriptions, customers, notifications, prices, products, transactions and adjustments${destination}. If your site will change plans or link to Paddle’s portal, add write access to subscriptions and customer portal sessions.`}
      action={connect}
    >
      {!isReachable() && !isPolled(environment) && (
        <Callout tone="warn" title="Paddle cannot deliver to this address">
          Connecting saves the key and imports, but makes no destination until <code>OARLOCK_URL</code> is a public
          HTTPS address.
        </Callout>
      )}
      <Field
        label="API key"
        name="key"
        type="password"
        autoComplete="new-password"
        hint={hasKey ? 'Leave it empty to keep the saved one.' : 'It is stored encrypted, and never shown again.'}
        required={!hasKey}
      />
      {isReachable() && <LentKey />}
    </ActionDialog>
  );
}

export function MendDialog(): ReactNode {
  return (
    <ActionDialog
      small
      tone="primary"
      label="Mend"
      title="Mend the destination in Paddle?"
      lead="Oarlock switches it on, adds the events that it lacks and saves its secret, or makes one if there is none. A destination with another URL is left alone."
      action={connect}
    >
      <LentKey />
    </ActionDialog>
  );
}

export function ChangeSecretDialog(): ReactNode {
  return (
    <ActionDialog
      small
      label="Change secret"
      title="Change the signing secret?"
      lead="Oarlock makes a new destination in Paddle at its next address, switches the old one off, and revokes its secret. No delivery is refused. It takes a few seconds."
      action={changeSecret}
    >
      <LentKey />
    </ActionDialog>
  );
}

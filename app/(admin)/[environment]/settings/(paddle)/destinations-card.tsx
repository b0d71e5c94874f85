import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Badge } from '@/components/ui/badge';
import { LinkButton } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';
import { Card, Empty, Row } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Time } from '@/components/ui/time';
import { isPolled, isReachable } from '@/lib/admin/settings/addresses';
import type { Environment } from '@/lib/platform/environment';
import { credentials } from '@/lib/admin/settings/credentials';
import {
  lastDestinationWarning,
  listDestinations,
  type Revocation,
  revocationOf,
} from '@/lib/admin/settings/destinations';
import { add, revoke } from './actions';
import { ChangeSecretDialog } from './connect-dialogs';

function Revoke({
  environment,
  name,
  names,
  last,
}: Revocation & { environment: Environment; name: string }): ReactNode {
  return (
    <ActionDialog
      small
      tone="danger"
      label="Revoke"
      title={`Revoke “${name}”?`}
      lead="Deliveries signed with its secret are refused from now on, and that secret cannot be added again. Delete the destination in Paddle too."
      action={revoke}
      values={{ name }}
    >
      {names.length > 1 && (
        <Callout tone="info">“{names.join('” and “')}” have the same secret, so they are revoked together.</Callout>
      )}
      {last && (
        <Callout tone="warn" title="This is the last active destination">
          {lastDestinationWarning(environment)} To leave no gap, add its replacement first.
        </Callout>
      )}
    </ActionDialog>
  );
}

export async function DestinationsCard({ environment }: { environment: Environment }): Promise<ReactNode> {
  const [destinations, known] = await Promise.all([listDestinations(environment), credentials(true)]);
  const adding = (
    <ActionDialog small label="Add destination" title={`Add a ${environment} destination`} action={add}>
      <Field label="Name" name="name" placeholder="Paddle" required />
      <Field
        label="Signing secret"
        name="secret"
        type="password"
        autoComplete="new-password"
        placeholder="pdl_ntfset_…"
        hint="The destination’s “Secret key” in Paddle. It is stored encrypted, and never shown again."
        required
      />
    </ActionDialog>
  );
  return (
    <Card
      title="Destinations"
      lead="The signing secrets that Oarlock accepts. Paddle allows one destination for each URL, so give a second one the URL with /2 after it."
      actions={
        <>
          {isReachable() && destinations.length > 0 && <ChangeSecretDialog />}
          {adding}
        </>
      }
      flush
    >
      {destinations.length === 0 && (
        <Empty title="No destination yet">
          {known.hasSandboxKey && isPolled(environment)
            ? 'None is needed at this address.'
            : 'Until there is one, deliveries are answered 503 and Paddle retries them.'}
        </Empty>
      )}
      {destinations.map(({ id, name, created_at, revoked_at }) => (
        <Row
          key={id}
          actions={
            <>
              <LinkButton small href={`/${environment}/events?destination=${id}`}>
                What it verified
              </LinkButton>
              {!revoked_at && (
                <Revoke environment={environment} name={name} {...revocationOf(known, environment, name)} />
              )}
            </>
          }
        >
          <p className="flex items-center gap-2 font-medium wrap-anywhere">
            {name}
            {/* "Active" is Paddle's word for a destination that is switched on, which this does not know. */}
            <Badge tone={revoked_at ? 'neutral' : 'good'}>{revoked_at ? 'Revoked' : 'Secret accepted'}</Badge>
          </p>
          <p className="text-xs text-muted">
            {revoked_at ? 'Revoked' : 'Added'} <Time at={revoked_at ?? created_at} />
          </p>
        </Row>
      ))}
    </Card>
  );
}

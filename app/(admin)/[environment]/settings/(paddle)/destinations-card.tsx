import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { StateBadge } from '@/components/billing/badges';
import { LinkButton } from '@/components/ui/button';
import { Card, Empty, Row } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Time } from '@/components/ui/time';
import type { Environment } from '@/lib/platform/environment';
import { listDestinations } from '@/lib/admin/settings/destinations';
import { add, revoke } from './actions';

export async function DestinationsCard({ environment }: { environment: Environment }): Promise<ReactNode> {
  const destinations = await listDestinations(environment);
  const adding = (
    <ActionDialog small tone="primary" label="Add destination" title={`Add a ${environment} destination`} action={add}>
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
      lead="Several can be active at once, which is how a secret is changed with no gap."
      actions={adding}
      flush
    >
      {destinations.length === 0 && (
        <Empty title="No destination yet">
          Until there is one, deliveries are answered 503 and Paddle retries them.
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
                <ActionDialog
                  small
                  tone="danger"
                  label="Revoke"
                  title={`Revoke “${name}”?`}
                  lead="Deliveries signed with its secret are refused from now on."
                  action={revoke}
                  values={{ name }}
                />
              )}
            </>
          }
        >
          <p className="flex items-center gap-2 font-medium">
            {name}
            <StateBadge state={revoked_at ? 'revoked' : 'active'} />
          </p>
          <p className="text-xs text-muted">
            {revoked_at ? 'Revoked' : 'Added'} <Time at={revoked_at ?? created_at} />
          </p>
        </Row>
      ))}
    </Card>
  );
}

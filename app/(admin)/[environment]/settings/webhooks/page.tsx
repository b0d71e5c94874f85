import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ActionDialog } from '@/components/actions/action-dialog';
import { LinkButton } from '@/components/ui/button';
import { Card, Empty, Row } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Time } from '@/components/ui/time';
import { guardPage } from '@/lib/admin/auth/guard';
import { listEndpoints } from '@/lib/operations/outbound/endpoints';
import type { PageProps } from '../../../query';
import { add, remove, setTypes, test } from './actions';
import { TypeChoices } from './type-choices';

export default async function WebhooksPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  const endpoints = await listEndpoints(environment);
  const adding = (
    <ActionDialog
      small
      tone="primary"
      label="Add endpoint"
      title="Add an endpoint"
      lead="It gets its own signing secret, for any Standard Webhooks library."
      action={add}
    >
      <Field label="URL" name="url" type="url" placeholder="https://example.com/hooks/oarlock" required />
      <TypeChoices />
    </ActionDialog>
  );
  return (
    <Card
      title="Webhooks to your site"
      lead="Oarlock posts every change of access, and retries for three days."
      actions={adding}
      flush
    >
      {endpoints.length === 0 && (
        <Empty title="No endpoint yet">
          Add one if your site should act when access changes, such as by clearing a cache or sending an email.
        </Empty>
      )}
      {endpoints.map(({ id, url, types, failing_since, created_at }) => (
        <Row
          key={id}
          actions={
            <>
              <ActionButton small action={test} values={{ id }}>
                Send a test
              </ActionButton>
              <LinkButton small href={`/${environment}/settings/webhooks/${id}`}>
                Attempts
              </LinkButton>
              <ActionDialog
                small
                label="Choose types"
                submit="Save"
                title="Choose what this endpoint is sent"
                lead="It applies to changes from now on."
                action={setTypes}
                values={{ id }}
              >
                <TypeChoices chosen={types} />
              </ActionDialog>
              <ActionDialog
                small
                tone="danger"
                label="Remove"
                title="Remove this endpoint?"
                lead="Messages that it has not taken are dropped."
                action={remove}
                values={{ id }}
              />
            </>
          }
        >
          <p>
            <code>{url}</code>
          </p>
          <p className="text-xs text-muted">{types.join(', ')}</p>
          {failing_since ? (
            <p className="text-xs text-bad">
              Began failing <Time at={failing_since} />
            </p>
          ) : (
            <p className="text-xs text-muted">
              Added <Time at={created_at} />
            </p>
          )}
        </Row>
      ))}
    </Card>
  );
}

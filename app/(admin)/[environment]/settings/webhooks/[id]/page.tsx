import { notFound } from 'next/navigation';
import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ExportButton, Pager } from '@/components/data-table/pager';
import { AutoRefresh } from '@/components/ui/auto-refresh';
import { Card } from '@/components/ui/card';
import { guardPage } from '@/lib/admin/auth/guard';
import { findEndpoint } from '@/lib/operations/outbound/endpoints';
import { listMessages } from '@/lib/operations/outbound/messages';
import { idOf, PAGE_SIZE, type PageProps, queryOf } from '../../../../query';
import { resendAll, test } from '../actions';
import { EndpointState } from '../endpoint-state';
import { ResumeButton } from '../resume-button';
import { MessagesTable } from './messages-table';

export default async function EndpointPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  const endpoint = (await findEndpoint(environment, await idOf(props))) ?? notFound();
  const { id, url, stopped_at } = endpoint;
  const { rows, next } = await listMessages(environment, id, (await queryOf(props)).after, PAGE_SIZE);
  return (
    <Card
      title="Attempts"
      lead={
        <>
          <code>{url}</code>
          <EndpointState endpoint={endpoint} />
        </>
      }
      flush
      actions={
        <>
          <ActionButton small action={test} values={{ id }}>
            Send a test
          </ActionButton>
          {stopped_at ? (
            <ResumeButton id={id} />
          ) : (
            <ActionButton small action={resendAll} values={{ id }}>
              Resend undelivered
            </ActionButton>
          )}
          <ExportButton small href={`/${environment}/export/messages?endpoint=${id}`} />
        </>
      }
    >
      <div>
        <MessagesTable rows={stopped_at ? rows.map((row) => ({ ...row, next_attempt_at: null })) : rows} />
        <Pager next={next} />
        <AutoRefresh everyMs={3000} />
      </div>
    </Card>
  );
}

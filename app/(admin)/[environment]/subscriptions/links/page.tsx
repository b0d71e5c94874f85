import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { ActionForm } from '@/components/actions/action-form';
import { Card } from '@/components/ui/card';
import { CodeBlock } from '@/components/ui/copy';
import { Field } from '@/components/ui/field';
import { PageHeader } from '@/components/ui/page-header';
import { LARGEST_FILE_BYTES, MOST_ROWS, TOO_LARGE } from '@/lib/platform/table-file';
import { guardPage } from '@/lib/admin/auth/guard';
import { formatNumber } from '@/lib/platform/format';
import type { PageProps } from '../../../query';
import { uploadLinks } from './actions';

export const metadata: Metadata = { title: 'Upload links' };

const EXAMPLE =
  'subscription_id,transaction_id,customer_id,account,resource\nsub_01h…,,,user-42,listing-7\n,txn_01h…,,user-43,\n,,ctm_01h…,user-44,';

export default async function UploadLinksPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params);
  return (
    <>
      <PageHeader
        back={{ href: `/${environment}/subscriptions`, label: 'Subscriptions' }}
        title="Upload links"
        lead="For subscriptions and one-time purchases that were bought before your site used checkout tokens."
      />
      <div className="grid items-start gap-5 xl:grid-cols-[3fr_2fr]">
        <Card title="File" lead="You see what would change before anything is saved.">
          <ActionForm action={uploadLinks} submit="Preview">
            <Field
              label="CSV file"
              name="file"
              type="file"
              accept=".csv,.tsv,.txt"
              data-largest={LARGEST_FILE_BYTES}
              data-refusal={TOO_LARGE}
              hint={`Up to 2 MiB and ${formatNumber(MOST_ROWS)} rows. In Excel, save as “CSV UTF-8”.`}
              required
            />
          </ActionForm>
        </Card>
        <Card
          title="Columns"
          lead="Each row needs an account, and a subscription, transaction or customer id. A transaction’s row links its one-time purchases, and a customer’s row all of their subscriptions and purchases. A file with no resource column leaves resources as they are. An export of Subscriptions or Purchases can be edited and uploaded."
        >
          <CodeBlock text={EXAMPLE} what="Example file" />
        </Card>
      </div>
    </>
  );
}

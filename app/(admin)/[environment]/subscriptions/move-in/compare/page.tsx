import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';
import { Card } from '@/components/ui/card';
import { CodeBlock } from '@/components/ui/copy';
import { Checkbox, Field } from '@/components/ui/field';
import { guardPage } from '@/lib/admin/auth/guard';
import { countUnlinked } from '@/lib/operations/desk/lists';
import { formatNumber } from '@/lib/platform/format';
import { LARGEST_FILE_BYTES, MOST_ROWS, TOO_LARGE } from '@/lib/platform/table-file';
import type { PageProps } from '../../../../query';
import { MoveInHeader } from '../header';
import { CompareForm } from './compare-form';

export const metadata: Metadata = { title: 'Compare' };

const EXAMPLE = 'account,plan\nuser-42,listing\nuser-42,slot\nuser-43,';

export default async function ComparePage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  return (
    <>
      <MoveInHeader environment={environment} current="compare" />
      {(await countUnlinked(environment, 1)) > 0 && (
        <Callout
          tone="warn"
          title="Some of what is paid for is linked to no account"
          actions={
            <LinkButton small href={`/${environment}/subscriptions?status=unlinked`}>
              Paid but not linked
            </LinkButton>
          }
        >
          It is in no account’s answer, so the comparison does not see it.
        </Callout>
      )}
      <div className="grid items-start gap-5 xl:grid-cols-[3fr_2fr]">
        <Card
          title="What your system believes"
          lead="Each account is checked against what the API answers now. Nothing is changed or stored."
        >
          <CompareForm>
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
            <Checkbox name="partial" label="This file has only some of my accounts" />
          </CompareForm>
        </Card>
        <Card
          title="Columns"
          lead="Give an account one row for each plan that it has now, by the plan’s key or name. An empty plan, or the default plan, means no paid access."
        >
          <CodeBlock text={EXAMPLE} what="Example file" />
        </Card>
      </div>
    </>
  );
}

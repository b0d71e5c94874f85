import type { ReactNode } from 'react';
import { Tabs } from '@/components/ui/tabs';
import { countAttention } from '@/lib/operations/desk/attention';
import type { Environment } from '@/lib/platform/environment';

export async function AttentionTabs({
  environment,
  review,
}: {
  environment: Environment;
  review: boolean;
}): Promise<ReactNode> {
  const counts = await countAttention(environment);
  return (
    <Tabs
      label="Lists"
      tabs={[
        {
          href: `/${environment}/attention`,
          label: 'Needs attention',
          count: counts.open,
          urgent: true,
          current: !review,
        },
        { href: `/${environment}/attention/review`, label: 'Money and access', count: counts.review, current: review },
      ]}
    />
  );
}

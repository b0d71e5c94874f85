import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';
import { Tabs } from '@/components/ui/tabs';

export function MoveInHeader({
  environment,
  current,
}: {
  environment: string;
  current: 'adopt' | 'compare';
}): ReactNode {
  const href = `/${environment}/subscriptions/move-in`;
  return (
    <>
      <PageHeader
        back={{ href: `/${environment}/subscriptions`, label: 'Subscriptions' }}
        title="Move in"
        lead="Link what you sold before Oarlock, then check its answers against your own system before you switch."
      />
      <Tabs
        label="Steps"
        tabs={[
          { href, label: 'Adopt links', current: current === 'adopt' },
          { href: `${href}/compare`, label: 'Compare', current: current === 'compare' },
        ]}
      />
    </>
  );
}

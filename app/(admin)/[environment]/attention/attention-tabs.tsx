import type { ReactNode } from 'react';
import { Tabs } from '@/components/ui/tabs';
import type { Health } from '@/lib/operations/health/problems';
import { KeepUp } from './keep-up';

export function AttentionTabs({
  health: { environment, attention, review, problems, digest },
  current,
}: {
  health: Health;
  current: '' | '/acknowledged' | '/review';
}): ReactNode {
  const acknowledged = problems.reduce((sum, { findings }) => sum + (findings?.acknowledged ?? 0), 0);
  const tabs = [
    { path: '', label: 'Needs attention', count: attention, urgent: true },
    { path: '/acknowledged', label: 'Acknowledged', count: acknowledged },
    { path: '/review', label: 'Money and access', count: review },
  ];
  return (
    <>
      <Tabs
        label="Lists"
        tabs={tabs.map(({ path, ...tab }) => ({
          ...tab,
          href: `/${environment}/attention${path}`,
          current: path === current,
        }))}
      />
      <KeepUp digest={digest} />
    </>
  );
}

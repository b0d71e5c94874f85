'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { Tabs } from '@/components/ui/tabs';

const PAGES = {
  '': 'Paddle',
  site: 'Your site',
  webhooks: 'Webhooks',
  notifications: 'Notifications',
  users: 'Users',
  general: 'General',
};

export function SettingsTabs({ environment }: { environment: string }): ReactNode {
  const current = usePathname().split('/')[3] ?? '';
  return (
    <Tabs
      label="Settings"
      tabs={Object.entries(PAGES).map(([path, label]) => ({
        href: `/${environment}/settings${path && `/${path}`}`,
        label,
        current: path === current,
      }))}
    />
  );
}

import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import type { PageProps } from '../../query';
import { SettingsTabs } from './settings-tabs';

export const metadata: Metadata = { title: 'Settings' };

export default async function SettingsLayout({
  params,
  children,
}: Pick<PageProps, 'params'> & { children: ReactNode }): Promise<ReactNode> {
  const { environment } = await guardPage(params, 'admin');
  return (
    <div className="admin-only max-w-4xl space-y-5">
      <PageHeader
        title="Settings"
        lead={`For ${environment}. Users and notifications are shared by both environments.`}
      />
      <SettingsTabs environment={environment} />
      {children}
    </div>
  );
}

import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { Callout } from '@/components/ui/callout';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/auth/guard';
import { isEmbedded } from '@/lib/platform/database';
import type { PageProps } from '../../query';
import { SettingsTabs } from './settings-tabs';

export const metadata: Metadata = { title: 'Settings' };

export default async function SettingsLayout({ params, children }: Pick<PageProps, 'params'> & { children: ReactNode }): Promise<ReactNode> {
  const { environment } = await guardPage(params, 'admin');
  return (
    <div className="max-w-4xl space-y-5">
      <PageHeader title="Settings" lead={`For ${environment}. Users and notifications are shared by both environments.`} />
      <SettingsTabs environment={environment} />
      {environment === 'production' && isEmbedded() && (
        <Callout tone="warn" title="Production is on the embedded database">It never calls fsync, so a power cut can lose events that Paddle was told we had. Move to PostgreSQL with a backup and a restore.</Callout>
      )}
      {children}
    </div>
  );
}

import type { ReactNode } from 'react';
import { PulseProvider } from '@/components/shell/pulse';
import { SearchBox } from '@/components/shell/search-box';
import { Sidebar } from '@/components/shell/sidebar';
import { Badge } from '@/components/ui/badge';
import { Callout } from '@/components/ui/callout';
import { guardPage, viewerOf } from '@/lib/admin/auth/guard';
import { readPulse } from '@/lib/operations/desk/attention';
import { sentenceCase } from '@/lib/platform/format';
import { credentials, WRONG_SECRET } from '@/lib/admin/settings/credentials';
import type { PageProps } from '../query';

export default async function Frame({
  params,
  children,
}: Pick<PageProps, 'params'> & { children: ReactNode }): Promise<ReactNode> {
  const visit = await guardPage(params);
  const { environment, actor, isAdmin } = visit;
  const [pulse, { secretMatches }] = await Promise.all([readPulse(environment), credentials()]);
  return (
    <PulseProvider key={environment} environment={environment} viewer={viewerOf(visit)} rendered={pulse}>
      <a href="#content" className="panel fixed -top-20 left-3 z-50 px-3 py-2 focus:top-3">
        Skip to the page
      </a>
      <div className="min-h-dvh lg:flex">
        <Sidebar environment={environment} email={actor} isAdmin={isAdmin} />
        <div className="min-w-0 flex-1">
          <header
            className={`sticky top-0 z-20 flex h-14 items-center justify-between gap-3 border-b bg-surface px-4 sm:px-8 ${environment === 'sandbox' ? 'shadow-[inset_0_3px_var(--chart-warn)]' : ''}`}
          >
            <SearchBox environment={environment} />
            <Badge tone={environment === 'sandbox' ? 'warn' : 'good'}>{sentenceCase(environment)}</Badge>
          </header>
          <main id="content" className="mx-auto max-w-[86rem] scroll-mt-14 space-y-5 px-4 py-7 sm:px-8">
            {!secretMatches && (
              <Callout tone="bad" title="Deliveries are being turned away">
                {WRONG_SECRET}
              </Callout>
            )}
            {children}
          </main>
        </div>
      </div>
    </PulseProvider>
  );
}

import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { loadStory } from '@/lib/simulator/steps/sandbox';
import { type PageProps, queryOf } from '../../query';
import { BuyerView } from './buyer-view';
import { SIMULATOR_PATH } from './names';
import { StartView } from './start-view';

export const metadata: Metadata = { title: 'Simulator' };

export default async function SimulatorPage(props: PageProps): Promise<ReactNode> {
  const { environment } = await guardPage(props.params, 'admin');
  if (environment !== 'sandbox')
    return (
      <PageHeader
        title="Simulator"
        lead="It works in sandbox only, so that a made-up buyer never gets real access."
        actions={<LinkButton href={SIMULATOR_PATH}>Open it in sandbox</LinkButton>}
      />
    );
  const { buyer } = await queryOf(props);
  const story = buyer ? await loadStory(buyer) : null;
  return (
    <div className="admin-only space-y-5">
      <PageHeader
        title="Simulator"
        lead="Take a made-up buyer step by step. Your site gets the answers and webhooks that a real one would cause, and it all counts as test traffic."
        actions={story && <LinkButton href={SIMULATOR_PATH}>New buyer</LinkButton>}
      />
      {buyer && !story && (
        <Callout tone="info">That buyer is gone, as happens when test traffic is removed. Start a new one.</Callout>
      )}
      {story ? <BuyerView story={story} /> : <StartView />}
    </div>
  );
}

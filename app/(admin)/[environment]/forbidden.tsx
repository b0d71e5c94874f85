import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';

export default function Forbidden(): ReactNode {
  return (
    <PageHeader
      title="This page is for admins"
      lead="Support can read, replay, dismiss, link and grant. For settings, keys and users, ask an admin."
    />
  );
}

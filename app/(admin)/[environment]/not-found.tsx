import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';

export default function NotFound(): ReactNode {
  return (
    <PageHeader
      title="Not found in this environment"
      lead="Paste the id into the search box above, which looks in both sandbox and production."
    />
  );
}

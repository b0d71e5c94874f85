import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { AnchorButton } from '@/components/ui/button';
import { dashboardUrl } from '@/lib/paddle/dashboard';
import type { Environment } from '@/lib/platform/environment';

export function PaddleLink({
  environment,
  kind,
  id,
  small,
}: {
  environment: Environment;
  kind: 'customer' | 'subscription';
  id: string;
  small?: boolean;
}): ReactNode {
  return (
    <AnchorButton small={small} href={dashboardUrl(environment, kind, id)} target="_blank" rel="noreferrer">
      Open in Paddle
      <ExternalLink aria-hidden />
    </AnchorButton>
  );
}

import type { ReactNode } from 'react';
import { LinkButton } from '@/components/ui/button';
import { Doorway } from '@/components/ui/doorway';

export default function NotFound(): ReactNode {
  return (
    <Doorway title="There is no such page" lead="The address may be mistyped, or out of date.">
      <LinkButton href="/">Go to the overview</LinkButton>
    </Doorway>
  );
}

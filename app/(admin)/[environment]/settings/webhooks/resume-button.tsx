import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { resendAll } from './actions';

export function ResumeButton({ id }: { id: string }): ReactNode {
  return (
    <ActionButton small tone="primary" action={resendAll} values={{ id }}>
      Resume
    </ActionButton>
  );
}

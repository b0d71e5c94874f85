import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Link } from '@/components/ui/link';
import { Time } from '@/components/ui/time';
import type { Visit } from '@/lib/admin/auth/guard';
import { reviewRestore } from './actions';

const PLACES = [
  { path: 'settings', label: 'Paddle', check: 'Revoke signing secrets again, and check the API key.' },
  { path: 'settings/site', label: 'Your site', check: 'Revoke site keys again.' },
  { path: 'settings/webhooks', label: 'Webhooks', check: 'Remove endpoints, or rotate their secrets, again.' },
  { path: 'settings/users', label: 'Users', check: 'Remove users again, and check roles and passwords.' },
  { path: 'customers', label: 'Customers', check: 'Repeat erasures, and check grants and manual links.' },
];

export function ReviewRestore({ visit, noticedAt }: { visit: Visit; noticedAt: Date }): ReactNode {
  return (
    <ActionDialog
      small
      label="Review"
      title="Review the restore"
      lead={
        <>
          Oarlock noticed it <Time at={noticedAt} />. The audit log was put back too, so go by your own records of what
          was done after the copy was made. This review covers both environments.
        </>
      }
      submit="Mark as reviewed"
      action={reviewRestore}
      values={{ noticed_at: noticedAt.toISOString() }}
    >
      <ul className="space-y-1.5">
        {PLACES.map(({ path, label, check }) => (
          <li key={path}>
            <Link className="link" href={`/${visit.environment}/${path}`}>
              {label}
            </Link>
            : {check}
          </li>
        ))}
      </ul>
    </ActionDialog>
  );
}

import type { ReactNode } from 'react';
import { testTrafficAmong } from '@/lib/billing/test-traffic/label';
import type { PurchaseRow } from '@/lib/operations/desk/purchase-list';
import type { Environment } from '@/lib/platform/environment';
import { PurchasesTable } from './purchases-table';

interface Props {
  environment: Environment;
  rows: PurchaseRow[];
  linking: boolean;
  empty?: ReactNode;
}

export async function PurchaseRows({ environment, rows, linking, empty }: Props): Promise<ReactNode> {
  const tests = await testTrafficAmong(
    environment,
    'payments',
    rows.map((row) => row.transaction_id),
  );
  return (
    <PurchasesTable
      rows={rows.map((row) => ({ ...row, test: tests.has(row.transaction_id) }))}
      linking={linking}
      empty={empty}
    />
  );
}

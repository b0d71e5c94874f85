import type { Metadata } from 'next';
import { notFound } from 'next/navigation';
import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { readDossier } from '@/lib/operations/desk/dossier';
import { type PageProps, queryOf } from '../../query';
import { DossierView } from '../_dossier/dossier-view';
import { GrantDialog } from '../_dossier/grant-dialog';

export const metadata: Metadata = { title: 'Account' };

export default async function AccountPage(props: PageProps): Promise<ReactNode> {
  const visit = await guardPage(props.params);
  const query = await queryOf(props);
  const subject = { account: query.id ?? notFound() };
  const dossier = await readDossier(visit.environment, subject);
  return (
    <>
      <PageHeader
        title={subject.account}
        lead="An account on your site, with everything that is linked to it."
        actions={<GrantDialog rules={dossier.rules} subject={subject} />}
      />
      <DossierView visit={visit} subject={subject} dossier={dossier} query={query} />
    </>
  );
}

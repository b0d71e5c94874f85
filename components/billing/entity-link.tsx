'use client';

import { useParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { Id } from '../ui/copy';
import { Link } from '../ui/link';
import { pathOf } from './paths';

interface Props {
  kind: Parameters<typeof pathOf>[1];
  id: string;
  short?: boolean;
  /** A query to add, with its question mark. */
  search?: string;
  /** With no label it shows the id, ready to copy. */
  children?: ReactNode;
}

export function EntityLink({ kind, id, short, search = '', children }: Props): ReactNode {
  const href = pathOf(useParams<{ environment: string }>().environment, kind, id) + search;
  if (!children) return <Id id={id} href={href} short={short} />;
  return (
    <Link href={href} className={short ? 'cell-clipped hover:text-accent hover:underline' : 'link'}>
      {children}
    </Link>
  );
}

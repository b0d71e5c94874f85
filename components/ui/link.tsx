'use client';

import NextLink, { useLinkStatus } from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { createPortal } from 'react-dom';

/** The page stays readable while the next one loads. */
export function LoadingBar(): ReactNode {
  return createPortal(
    <div
      role="progressbar"
      aria-label="Loading"
      className="fixed inset-x-0 top-0 z-50 h-0.5 origin-left animate-[loading_4s_cubic-bezier(0,0.8,0.2,1)_0.1s_both] bg-accent"
    />,
    document.body,
  );
}

function Pending(): ReactNode {
  return useLinkStatus().pending && <LoadingBar />;
}

/** Never prefetches: a table has a hundred links, and each would be a query. */
export function Link({ children, ...props }: ComponentProps<typeof NextLink>): ReactNode {
  return (
    <NextLink prefetch={false} {...props}>
      {children}
      <Pending />
    </NextLink>
  );
}

import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './globals.css';
import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import { NuqsAdapter } from 'nuqs/adapters/next/app';
import type { ReactNode } from 'react';
import { Toaster } from 'sonner';

export const metadata: Metadata = { title: { default: 'Oarlock', template: '%s · Oarlock' } };

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  return (
    <html lang="en" data-theme={(await cookies()).get('oarlock-theme')?.value}>
      <body>
        <NuqsAdapter>{children}</NuqsAdapter>
        <Toaster
          toastOptions={{
            style: {
              background: 'var(--surface)',
              color: 'var(--ink)',
              borderColor: 'var(--edge)',
              fontFamily: 'Inter Variable',
            },
          }}
        />
      </body>
    </html>
  );
}

'use client';

import clsx from 'clsx';
import { LoaderCircle } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { useHydrated } from './hydrated';
import { Link } from './link';

const TONES = {
  primary: 'border-transparent bg-accent text-on-accent shadow-xs hover:opacity-90',
  plain: 'border-edge bg-surface text-ink shadow-xs hover:bg-raised',
  danger: 'border-edge bg-surface text-bad shadow-xs hover:bg-bad-soft',
  quiet: 'border-transparent text-muted hover:bg-raised hover:text-ink',
};

export interface Look {
  tone?: keyof typeof TONES;
  small?: boolean;
}

function classOf({ tone = 'plain', small }: Look): string {
  return clsx(
    'inline-flex shrink-0 items-center justify-center gap-1.5 rounded-lg border font-medium whitespace-nowrap transition-colors [&_svg]:size-4',
    small ? 'h-7 px-2.5 text-[13px]' : 'h-9 px-3.5',
    TONES[tone],
  );
}

/** It has no look of its own. A click before the scripts have loaded would be lost, so until then it is disabled. */
export function BareButton(props: ComponentProps<'button'>): ReactNode {
  return <button type="button" {...props} disabled={!useHydrated()} />;
}

export function Button({
  tone,
  small,
  busy,
  className,
  children,
  onClick,
  ...props
}: ComponentProps<'button'> & Look & { busy?: boolean }): ReactNode {
  // While busy it stays enabled, so that it keeps the focus.
  return (
    <BareButton
      {...props}
      aria-busy={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      className={clsx(classOf({ tone, small }), className)}
    >
      {busy && <LoaderCircle className="animate-spin" aria-hidden />}
      {children}
    </BareButton>
  );
}

export function LinkButton({ tone, small, ...props }: ComponentProps<typeof Link> & Look): ReactNode {
  return <Link {...props} className={classOf({ tone, small })} />;
}

/** For downloads and other sites, which the router must leave alone. */
export function AnchorButton({ tone, small, ...props }: ComponentProps<'a'> & Look): ReactNode {
  return <a {...props} className={classOf({ tone, small })} />;
}

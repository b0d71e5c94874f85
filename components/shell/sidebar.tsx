'use client';

import clsx from 'clsx';
import {
  BookOpen,
  CircleAlert,
  FlaskConical,
  Gauge,
  Layers,
  LogOut,
  Menu,
  RefreshCw,
  Repeat,
  ScrollText,
  Settings,
  ShoppingBag,
  SunMoon,
  UserRound,
  Users,
} from 'lucide-react';
import { usePathname } from 'next/navigation';
import { type ReactNode, useState } from 'react';
import { formatNumber, sentenceCase } from '@/lib/platform/format';
import { Badge } from '../ui/badge';
import { BareButton, Button } from '../ui/button';
import { Logo } from '../ui/doorway';
import { Link } from '../ui/link';
import { usePulse } from './pulse';
import { endSession } from './session';

const SECTIONS = [
  { path: '', label: 'Overview', Icon: Gauge },
  { path: 'attention', label: 'Needs attention', Icon: CircleAlert },
  { path: 'events', label: 'Journal', Icon: BookOpen },
  { path: 'subscriptions', label: 'Subscriptions', Icon: Repeat },
  { path: 'purchases', label: 'Purchases', Icon: ShoppingBag },
  { path: 'customers', label: 'Customers', Icon: Users },
  { path: 'plans', label: 'Plans', Icon: Layers },
  { path: 'reconciliation', label: 'Reconciliation', Icon: RefreshCw },
  { path: 'simulator', label: 'Simulator', Icon: FlaskConical, adminOnly: true, sandboxOnly: true },
  { path: 'audit', label: 'Audit log', Icon: ScrollText, adminOnly: true },
  { path: 'settings', label: 'Settings', Icon: Settings, adminOnly: true },
];

const ITEM = 'flex h-9 w-full items-center gap-2.5 rounded-lg px-2.5 font-medium [&>svg]:size-4 [&>svg]:shrink-0';
const RESTING = 'text-muted hover:bg-raised hover:text-ink';

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
  document.cookie = `oarlock-theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

export function Sidebar({
  environment,
  email,
  isAdmin,
}: {
  environment: string;
  email: string;
  isAdmin: boolean;
}): ReactNode {
  const pathname = usePathname();
  const section = pathname.split('/')[2] ?? '';
  const [openAt, setOpenAt] = useState<string | null>(null);
  const open = openAt === pathname;
  const { attention } = usePulse();
  const sameSection = SECTIONS.some(({ path, sandboxOnly }) => path === section && !sandboxOnly) ? section : '';
  const offered = SECTIONS.filter(
    ({ adminOnly, sandboxOnly }) => (isAdmin || !adminOnly) && (environment === 'sandbox' || !sandboxOnly),
  );

  return (
    <aside className="flex shrink-0 flex-col gap-4 bg-surface p-3 max-lg:border-b lg:sticky lg:top-0 lg:h-dvh lg:w-58 lg:overflow-y-auto lg:border-r">
      <div className="flex items-center justify-between pl-1.5 lg:h-8">
        <Link href={`/${environment}`} className="flex">
          <Logo />
        </Link>
        <Button
          tone="quiet"
          className="lg:hidden"
          aria-expanded={open}
          onClick={() => setOpenAt(open ? null : pathname)}
        >
          {attention > 0 && <Badge tone="warn">{formatNumber(attention)}</Badge>}
          <Menu aria-hidden />
          Menu
        </Button>
      </div>
      <div className={clsx('flex flex-1 flex-col gap-4', !open && 'max-lg:hidden')}>
        <nav
          aria-label="Environment"
          className="grid grid-cols-2 gap-0.5 rounded-lg bg-raised p-0.5 text-center text-[13px] font-medium"
        >
          {['sandbox', 'production'].map((each) => (
            <Link
              key={each}
              href={`/${each}/${sameSection}`.replace(/\/$/, '')}
              aria-current={each === environment ? 'true' : undefined}
              className={clsx(
                'rounded-md py-1.5',
                each === environment ? 'bg-surface shadow-xs' : 'text-muted hover:text-ink',
              )}
            >
              {sentenceCase(each)}
            </Link>
          ))}
        </nav>
        <nav aria-label="Main" className="flex-1 space-y-0.5">
          {offered.map(({ path, label, Icon }) => (
            <Link
              key={path}
              href={`/${environment}${path && `/${path}`}`}
              aria-current={path === section ? 'page' : undefined}
              className={clsx(ITEM, path === section ? 'bg-accent-soft text-accent' : RESTING)}
            >
              <Icon aria-hidden />
              <span className="flex-1">{label}</span>{' '}
              {path === 'attention' && attention > 0 && <Badge tone="warn">{formatNumber(attention)}</Badge>}
            </Link>
          ))}
        </nav>
        <div className="space-y-0.5 border-t pt-3">
          <Link href={`/${environment}/profile`} className={clsx(ITEM, RESTING)}>
            <UserRound aria-hidden />
            <span className="truncate">{email}</span>
          </Link>
          <BareButton onClick={switchTheme} className={clsx(ITEM, RESTING)}>
            <SunMoon aria-hidden />
            Light or dark
          </BareButton>
          <BareButton onClick={() => void endSession(environment)} className={clsx(ITEM, RESTING)}>
            <LogOut aria-hidden />
            Sign out
          </BareButton>
        </div>
      </div>
    </aside>
  );
}

import { signOut } from 'next-auth/react';
import { toast } from 'sonner';

/** Who the pages in this window's history were rendered for. */
let firstViewer: string | undefined;

/** Loads a new document, which empties the router's cache of pages. */
export function goToSignIn(next: string): void {
  location.replace(`/sign-in?${new URLSearchParams({ next }).toString()}`);
}

/** Back shows a page from a cache without asking the server, so admins' pages stay hidden until the role is checked. */
function hideAdminPages(event: Event): void {
  if (event instanceof PageTransitionEvent && !event.persisted) return;
  document.documentElement.toggleAttribute('data-role-unchecked', true);
}

export function roleIsUnchecked(): boolean {
  return document.documentElement.hasAttribute('data-role-unchecked');
}

/** The listeners are never removed, because Back can also start from a page outside the app's frame. */
export function watchHistory(viewer: string): void {
  firstViewer ??= viewer;
  addEventListener('popstate', hideAdminPages);
  addEventListener('pageshow', hideAdminPages);
}

export function followViewer(viewer: string): void {
  if (viewer === firstViewer) document.documentElement.removeAttribute('data-role-unchecked');
  else location.reload();
}

/** next-auth does not report a sign-out that failed, so the server is asked whether the session has ended. */
export async function endSession(environment: string): Promise<void> {
  await signOut({ redirect: false }).catch(() => undefined);
  const response = await fetch(`/${environment}/pulse`).catch(() => null);
  if (response?.status === 401) goToSignIn(`/${environment}`);
  else toast.error('Signing out failed, so you may still be signed in. Try again.', { duration: 10_000 });
}

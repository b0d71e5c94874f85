import { redirect } from 'next/navigation';
import { currentUser } from '@/lib/admin/auth/guard';
import { environmentInUse } from '@/lib/admin/auth/landing';

export default async function Home(): Promise<never> {
  redirect((await currentUser()) ? `/${await environmentInUse()}` : '/sign-in');
}

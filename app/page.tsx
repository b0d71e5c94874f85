import { redirect } from 'next/navigation';
import { currentUser } from '@/lib/admin/auth/guard';
import { installation } from '@/lib/admin/settings/installation';

export default async function Home(): Promise<never> {
  redirect((await currentUser()) ? `/${(await installation()).default_environment}` : '/sign-in');
}

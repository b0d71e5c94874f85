import { redirect } from 'next/navigation';
import { currentUser } from '@/lib/auth/guard';
import { installation } from '@/lib/settings/installation';

export default async function Home(): Promise<never> {
  redirect((await currentUser()) ? `/${(await installation()).default_environment}` : '/sign-in');
}

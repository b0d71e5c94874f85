export { handleAuth as GET, handleAuth as POST } from '@/lib/admin/auth/next-auth';

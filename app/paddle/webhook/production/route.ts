import { webhookRoute } from '@/lib/runtime/api/webhook';

export const POST = webhookRoute('production');

import { StripeSync } from '@supabase/stripe-sync-engine';

let sync;

export async function POST(request) {
  sync ??= new StripeSync({
    poolConfig: { connectionString: process.env.DATABASE_URL, max: 10 },
    stripeSecretKey: 'unused',
    stripeWebhookSecret: process.env.WEBHOOK_SECRET,
    backfillRelatedEntities: false,
  });
  await sync.processWebhook(await request.text(), request.headers.get('stripe-signature'));
  return Response.json({ ok: true });
}

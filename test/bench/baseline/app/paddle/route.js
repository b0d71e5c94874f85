// The handler that most people write: the SDK's `unmarshal` and one upsert, with no journal and no ordering.
import { Paddle } from '@paddle/paddle-node-sdk';
import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from '../../generated/client';

const paddle = new Paddle('unused');
const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL, max: 10 }) });

export async function POST(request) {
  const { data } = await paddle.webhooks.unmarshal(
    await request.text(),
    process.env.WEBHOOK_SECRET,
    request.headers.get('paddle-signature'),
  );
  const fields = {
    customerId: data.customerId,
    status: data.status,
    priceId: data.items[0].price.id,
    endsAt: data.currentBillingPeriod?.endsAt,
  };
  await prisma.subscription.upsert({ where: { id: data.id }, create: { id: data.id, ...fields }, update: fields });
  return Response.json({ ok: true });
}

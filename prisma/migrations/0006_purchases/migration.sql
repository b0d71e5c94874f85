-- The default of backfill_after asks for the payments of the journal so far, here and after restoring an older backup.
ALTER TABLE "environments"
  ADD COLUMN "catalogue_view" JSON,
  ADD COLUMN "catalogue_version" BIGINT,
  ADD COLUMN "backfill_after" TEXT DEFAULT '',
  ADD COLUMN "payments_position" JSONB;

ALTER TABLE "prices" ADD COLUMN "one_time" BOOLEAN;

ALTER TABLE "grants"
  ADD COLUMN "quantity" INTEGER NOT NULL DEFAULT 1,
  ADD COLUMN "idempotency_key" TEXT,
  ALTER COLUMN "ends_at" DROP NOT NULL;
CREATE UNIQUE INDEX "grants_environment_idempotency_key_key" ON "grants"("environment", "idempotency_key");

ALTER TABLE "endpoints" ADD COLUMN "types" TEXT[] DEFAULT ARRAY['subscription.changed', 'grant.changed']::TEXT[];

CREATE TABLE "payments" (
    "environment" "environment" NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "state" JSON,
    "adjustments" JSON NOT NULL,
    "provenance" JSON NOT NULL,
    "written_at" TIMESTAMPTZ(6) NOT NULL,
    "customer_id" TEXT COLLATE "C",
    "subscription_id" TEXT COLLATE "C",
    "invoice_number" TEXT,
    "adjusted" BOOLEAN NOT NULL,
    "returned" JSON,

    CONSTRAINT "payments_pkey" PRIMARY KEY ("environment","id")
);
CREATE INDEX "payments_customer_id_idx" ON "payments"("customer_id");
CREATE INDEX "payments_subscription_id_idx" ON "payments"("subscription_id");
CREATE INDEX "payments_invoice" ON "payments" (lower("invoice_number")) WHERE "invoice_number" IS NOT NULL;
CREATE INDEX "payments_adjusted" ON "payments" ("environment", "id") WHERE "adjusted";

CREATE TABLE "purchases" (
    "environment" "environment" NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "transaction_id" TEXT COLLATE "C" NOT NULL,
    "customer_id" TEXT COLLATE "C",
    "account" TEXT,
    "resource" TEXT,
    "price_id" TEXT NOT NULL,
    "product_id" TEXT,
    "quantity" INTEGER NOT NULL,
    "billed_at" TIMESTAMPTZ(6) NOT NULL,
    "ended" TEXT,
    "unmapped" BOOLEAN NOT NULL,
    "plan" TEXT,
    "entitled" BOOLEAN NOT NULL,
    "view" JSON,
    "version" BIGINT,
    "expires_at" TIMESTAMPTZ(6),
    "expired_at" TIMESTAMPTZ(6),

    CONSTRAINT "purchases_pkey" PRIMARY KEY ("environment","id")
);
CREATE INDEX "purchases_transaction_id_idx" ON "purchases"("transaction_id");
CREATE INDEX "purchases_customer_id_idx" ON "purchases"("customer_id");
CREATE INDEX "purchases_account_idx" ON "purchases"("account");
CREATE INDEX "purchases_environment_version_idx" ON "purchases"("environment", "version");
CREATE INDEX "purchases_environment_price_id_idx" ON "purchases"("environment", "price_id");
CREATE INDEX "purchases_environment_expires_at_idx" ON "purchases"("environment", "expires_at");
CREATE INDEX "purchases_environment_expired_at_idx" ON "purchases"("environment", "expired_at");
CREATE INDEX "purchases_environment_plan_id_idx" ON "purchases"("environment", "plan", "id");
CREATE INDEX "purchases_ended" ON "purchases" ("environment", "ended", "id") WHERE "ended" IS NOT NULL;
CREATE INDEX "purchases_unmapped" ON "purchases" ("environment", "price_id") WHERE "unmapped";
CREATE INDEX "purchases_unlinked" ON "purchases" ("environment", "id") WHERE "account" IS NULL AND "entitled";
CREATE INDEX "purchases_account_part" ON "purchases" USING GIN ("account" gin_trgm_ops) WHERE "account" IS NOT NULL;
CREATE INDEX "purchases_resource_part" ON "purchases" USING GIN ("resource" gin_trgm_ops) WHERE "resource" IS NOT NULL;

ALTER TABLE "subscriptions" ADD COLUMN "terms" JSON;

ALTER TABLE "payments" ADD COLUMN "billed_at" TIMESTAMPTZ(6);
UPDATE "payments" SET "billed_at" = ("state" ->> 'billed_at')::timestamptz;

-- Asks for the subscriptions' terms to be filled in from the journal.
UPDATE "environments" SET "backfill_after" = '';

-- Holdings of every kind are paged in one order of ids.
ALTER TABLE "grants" ALTER "id" TYPE TEXT COLLATE "C";

-- For listing who holds a plan or a resource now. Subscriptions have an index on their plans already.
CREATE INDEX "subscriptions_held_resource" ON "subscriptions" ("resource", "id") WHERE "entitled" AND "resource" IS NOT NULL;
CREATE INDEX "purchases_held_resource" ON "purchases" ("resource", "id") WHERE "entitled" AND "resource" IS NOT NULL;
CREATE INDEX "purchases_held_plan" ON "purchases" ("plan", "id") WHERE "entitled" AND "plan" IS NOT NULL;
CREATE INDEX "grants_held_resource" ON "grants" ("resource", "id") WHERE "revoked_at" IS NULL AND "resource" IS NOT NULL;
CREATE INDEX "grants_held_plan" ON "grants" ("plan", "id") WHERE "revoked_at" IS NULL;

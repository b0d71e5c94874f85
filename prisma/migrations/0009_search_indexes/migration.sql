-- With stale statistics a search index looks empty, and the planner would use it to look up one account: a trigram
-- index on the bare column supports "=", and any index "WHERE account IS NOT NULL" can be read from end to end.
-- So each search index has lower() in both its key and its condition, and "account = ..." can use neither.
DROP INDEX "subscriptions_account_search", "subscriptions_resource_search",
  "subscriptions_account_part", "subscriptions_resource_part", "purchases_account_part", "purchases_resource_part";
CREATE INDEX "subscriptions_account_search" ON "subscriptions" ((lower("account") COLLATE "C")) WHERE lower("account") IS NOT NULL;
CREATE INDEX "subscriptions_resource_search" ON "subscriptions" ((lower("resource") COLLATE "C")) WHERE lower("resource") IS NOT NULL;
CREATE INDEX "subscriptions_account_part" ON "subscriptions" USING GIN (lower("account") gin_trgm_ops) WHERE lower("account") IS NOT NULL;
CREATE INDEX "subscriptions_resource_part" ON "subscriptions" USING GIN (lower("resource") gin_trgm_ops) WHERE lower("resource") IS NOT NULL;
CREATE INDEX "purchases_account_part" ON "purchases" USING GIN (lower("account") gin_trgm_ops) WHERE lower("account") IS NOT NULL;
CREATE INDEX "purchases_resource_part" ON "purchases" USING GIN (lower("resource") gin_trgm_ops) WHERE lower("resource") IS NOT NULL;
CREATE INDEX "changes_account_part" ON "changes" USING GIN (lower("account") gin_trgm_ops) WHERE lower("account") IS NOT NULL;
CREATE INDEX "customers_former_emails" ON "customers" USING GIN ("former_emails") WHERE "former_emails" <> '{}';

-- Statistics taken while one tester held everything would make the planner read the whole table for each question.
ALTER TABLE "subscriptions" ALTER "account" SET (n_distinct = -0.5), ALTER "customer_id" SET (n_distinct = -0.5);
ALTER TABLE "purchases" ALTER "account" SET (n_distinct = -0.5), ALTER "customer_id" SET (n_distinct = -0.5);
ALTER TABLE "grants" ALTER "account" SET (n_distinct = -0.5), ALTER "customer_id" SET (n_distinct = -0.5);

-- Asks for the journal to be read again, now also for customers' former addresses and custom values.
UPDATE "environments" SET "backfill_after" = '';

-- An erasure no longer looks for a name, so it keeps none.
ALTER TABLE "erasures" DROP COLUMN "name";

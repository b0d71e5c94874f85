CREATE TABLE "turned_away" (
    "environment" "environment" NOT NULL,
    "count" BIGINT NOT NULL,
    "detail" TEXT NOT NULL,
    "last_at" TIMESTAMPTZ(6) NOT NULL,

    CONSTRAINT "turned_away_pkey" PRIMARY KEY ("environment")
);

ALTER TABLE "alerts" ADD COLUMN "severity" TEXT NOT NULL DEFAULT 'error';

ALTER TABLE "notices" ADD COLUMN "position" INTEGER NOT NULL DEFAULT 0, ADD COLUMN "leased_until" TIMESTAMPTZ(6);

-- The list is hashed because a hundred price ids would not fit in an index entry.
CREATE INDEX "subscriptions_unmapped" ON "subscriptions" ("environment", md5("view" ->> 'unmapped_price_ids'))
  WHERE "status" IN ('active', 'trialing', 'past_due') AND json_array_length("view" -> 'unmapped_price_ids') > 0;

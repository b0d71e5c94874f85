ALTER TABLE "environments"
  ADD COLUMN "feed_retention_days" INTEGER,
  ADD COLUMN "feed_horizon" BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN "feed_horizon_at" TIMESTAMPTZ(6);

ALTER TABLE "endpoints" ADD COLUMN "republish_cursor" BIGINT;

ALTER TABLE "messages" ADD COLUMN "republished" BOOLEAN NOT NULL DEFAULT false;

DROP INDEX "messages_endpoint_id_next_attempt_at_idx";

CREATE INDEX "messages_endpoint_id_republished_next_attempt_at_idx" ON "messages" ("endpoint_id", "republished", "next_attempt_at");

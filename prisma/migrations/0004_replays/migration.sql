ALTER TABLE "events" ADD COLUMN "arrived_as" TEXT, ADD COLUMN "arrival_reason" TEXT;

CREATE TABLE "replays" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "event_id" TEXT COLLATE "C" NOT NULL,
    "at" TIMESTAMPTZ(6) NOT NULL,
    "actor" TEXT,
    "outcome" TEXT NOT NULL,
    "reason" TEXT,

    CONSTRAINT "replays_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "replays_event_id_idx" ON "replays"("event_id");

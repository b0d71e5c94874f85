CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TYPE "environment" AS ENUM ('sandbox', 'production');

CREATE TABLE "installation" (
    "id" TEXT NOT NULL,
    "secret_check" TEXT,
    "default_environment" "environment" NOT NULL DEFAULT 'sandbox',
    "notify_emails" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "notify_from" TEXT,
    "notify_webhook" TEXT,
    "digest_hour" INTEGER NOT NULL DEFAULT 7,
    "digest_sent_on" TEXT,

    CONSTRAINT "installation_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "environments" (
    "environment" "environment" NOT NULL,
    "feed_head" BIGINT NOT NULL DEFAULT 0,
    "feed_epoch" TEXT NOT NULL,
    "rules_revision" TEXT NOT NULL,
    "catalogue" JSON NOT NULL,
    "catalogue_from_site" BOOLEAN NOT NULL DEFAULT false,
    "trusted_account_key" TEXT,
    "trusted_resource_key" TEXT,
    "past_due_days" INTEGER,
    "tolerance_seconds" INTEGER NOT NULL DEFAULT 300,
    "retention_days" INTEGER,
    "has_erasures" BOOLEAN NOT NULL DEFAULT false,
    "issues_tokens" BOOLEAN NOT NULL DEFAULT false,
    "paddle_key" TEXT,
    "paddle_key_id" TEXT,
    "paddle_key_expires_at" TIMESTAMPTZ(6),
    "paddle_key_saved_at" TIMESTAMPTZ(6),
    "catch_up_after" TEXT,
    "destination_check" JSONB,

    CONSTRAINT "environments_pkey" PRIMARY KEY ("environment")
);

CREATE TABLE "destinations" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "name" TEXT NOT NULL,
    "secret" TEXT,
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "revoked_at" TIMESTAMPTZ(6),

    CONSTRAINT "destinations_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "site_keys" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "name" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "revoked_at" TIMESTAMPTZ(6),

    CONSTRAINT "site_keys_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "users" (
    "id" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "password_hash" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "sessions" (
    "id" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(6) NOT NULL,

    CONSTRAINT "sessions_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "sign_in_attempts" (
    "bucket" INTEGER NOT NULL,
    "attempts" INTEGER NOT NULL,
    "since" TIMESTAMPTZ(6) NOT NULL,

    CONSTRAINT "sign_in_attempts_pkey" PRIMARY KEY ("bucket")
);

CREATE TABLE "audit_entries" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "environment" "environment",
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "subject" TEXT,
    "detail" TEXT,

    CONSTRAINT "audit_entries_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "events" (
    "environment" "environment" NOT NULL,
    "event_id" TEXT NOT NULL,
    "event_type" TEXT NOT NULL,
    "occurred_at" TIMESTAMPTZ(6) NOT NULL,
    "received_at" TIMESTAMPTZ(6) NOT NULL,
    "source" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "reason" TEXT,
    "causes" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "entity_id" TEXT,
    "subscription_id" TEXT,
    "customer_id" TEXT,
    "invoice_number" TEXT,
    "facts" JSON,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retry_at" TIMESTAMPTZ(6),
    "note" TEXT,
    "voided" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "events_pkey" PRIMARY KEY ("event_id","environment")
);

CREATE TABLE "payloads" (
    "environment" "environment" NOT NULL,
    "event_id" TEXT NOT NULL,
    "body" BYTEA NOT NULL,
    "redacted" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "payloads_pkey" PRIMARY KEY ("event_id","environment")
);

CREATE TABLE "deliveries" (
    "id" BIGSERIAL NOT NULL,
    "environment" "environment" NOT NULL,
    "event_id" TEXT NOT NULL,
    "notification_id" TEXT,
    "destination_id" TEXT NOT NULL,
    "received_at" TIMESTAMPTZ(6) NOT NULL,
    "outcome" TEXT NOT NULL,
    "answer_ms" INTEGER NOT NULL,

    CONSTRAINT "deliveries_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "rejections" (
    "environment" "environment" NOT NULL,
    "hour" TIMESTAMPTZ(6) NOT NULL,
    "reason" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "detail" TEXT NOT NULL,
    "last_at" TIMESTAMPTZ(6) NOT NULL,

    CONSTRAINT "rejections_pkey" PRIMARY KEY ("environment","hour","reason")
);

CREATE TABLE "tallies" (
    "environment" "environment" NOT NULL,
    "name" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "count" BIGINT NOT NULL,

    CONSTRAINT "tallies_pkey" PRIMARY KEY ("environment","name","key")
);

CREATE TABLE "traffic" (
    "environment" "environment" NOT NULL,
    "hour" TIMESTAMPTZ(6) NOT NULL,
    "name" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "slowest_ms" INTEGER NOT NULL,

    CONSTRAINT "traffic_pkey" PRIMARY KEY ("environment","hour","name","key")
);

CREATE TABLE "subscriptions" (
    "environment" "environment" NOT NULL,
    "id" TEXT NOT NULL,
    "state" JSON NOT NULL,
    "memory" JSON NOT NULL,
    "view" JSON NOT NULL,
    "version" BIGINT NOT NULL,
    "written_at" TIMESTAMPTZ(6) NOT NULL,
    "customer_id" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "entitled" BOOLEAN NOT NULL,
    "account" TEXT,
    "resource" TEXT,
    "plan_keys" TEXT[],
    "catalogue_ids" TEXT[],
    "scheduled_action" TEXT,
    "due_at" TIMESTAMPTZ(6),
    "past_due_since" TIMESTAMPTZ(6),
    "expires_at" TIMESTAMPTZ(6),
    "fetched_at" TIMESTAMPTZ(6),

    CONSTRAINT "subscriptions_pkey" PRIMARY KEY ("environment","id")
);

CREATE TABLE "customers" (
    "environment" "environment" NOT NULL,
    "id" TEXT NOT NULL,
    "email" TEXT,
    "name" TEXT,
    "status" TEXT,
    "marks" JSON,
    "search_text" TEXT NOT NULL DEFAULT '',
    "written_at" TIMESTAMPTZ(6) NOT NULL,
    "erased_at" TIMESTAMPTZ(6),

    CONSTRAINT "customers_pkey" PRIMARY KEY ("environment","id")
);

CREATE TABLE "prices" (
    "environment" "environment" NOT NULL,
    "id" TEXT NOT NULL,
    "product_id" TEXT,
    "name" TEXT,
    "product_name" TEXT,
    "amount" TEXT,
    "currency" TEXT,

    CONSTRAINT "prices_pkey" PRIMARY KEY ("environment","id")
);

CREATE TABLE "grants" (
    "environment" "environment" NOT NULL,
    "id" TEXT NOT NULL,
    "customer_id" TEXT,
    "account" TEXT,
    "resource" TEXT,
    "plan" TEXT NOT NULL,
    "note" TEXT NOT NULL,
    "ends_at" TIMESTAMPTZ(6) NOT NULL,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "revoked_at" TIMESTAMPTZ(6),
    "view" JSON NOT NULL,
    "version" BIGINT NOT NULL,
    "expires_at" TIMESTAMPTZ(6),

    CONSTRAINT "grants_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "changes" (
    "environment" "environment" NOT NULL,
    "version" BIGINT NOT NULL,
    "subject_id" TEXT NOT NULL,
    "account" TEXT,
    "view" JSON NOT NULL,
    "cause" TEXT NOT NULL,
    "event_id" TEXT,
    "at" TIMESTAMPTZ(6) NOT NULL,

    CONSTRAINT "changes_pkey" PRIMARY KEY ("environment","version")
);

CREATE TABLE "findings" (
    "environment" "environment" NOT NULL,
    "kind" TEXT NOT NULL,
    "subject_id" TEXT NOT NULL,
    "occurrence" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "found_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "acknowledged_at" TIMESTAMPTZ(6),
    "acknowledged_by" TEXT,
    "note" TEXT,

    CONSTRAINT "findings_pkey" PRIMARY KEY ("environment","kind","subject_id")
);

CREATE TABLE "runs" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "kind" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "result" TEXT,
    "reason" TEXT,
    "report" JSONB NOT NULL,
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "heartbeat_at" TIMESTAMPTZ(6),
    "finished_at" TIMESTAMPTZ(6),

    CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "bulk_actions" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "action" TEXT NOT NULL,
    "filter" JSONB NOT NULL,
    "note" TEXT,
    "actor" TEXT NOT NULL,
    "total" INTEGER NOT NULL,
    "outcomes" JSONB NOT NULL,
    "cursor" TEXT,
    "leased_until" TIMESTAMPTZ(6),
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finished_at" TIMESTAMPTZ(6),

    CONSTRAINT "bulk_actions_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "endpoints" (
    "id" TEXT NOT NULL,
    "environment" "environment" NOT NULL,
    "url" TEXT NOT NULL,
    "secret" TEXT NOT NULL,
    "cursor" BIGINT NOT NULL,
    "failing_since" TIMESTAMPTZ(6),
    "leased_until" TIMESTAMPTZ(6),
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "endpoints_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "messages" (
    "id" TEXT NOT NULL,
    "endpoint_id" TEXT NOT NULL,
    "body" JSON NOT NULL,
    "state" TEXT NOT NULL DEFAULT 'pending',
    "failures" INTEGER NOT NULL DEFAULT 0,
    "next_attempt_at" TIMESTAMPTZ(6),
    "created_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "messages_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "attempts" (
    "id" BIGSERIAL NOT NULL,
    "message_id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "succeeded" BOOLEAN NOT NULL,
    "result" TEXT NOT NULL,
    "duration_ms" INTEGER NOT NULL,

    CONSTRAINT "attempts_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "alerts" (
    "environment" "environment" NOT NULL,
    "cause" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "opened_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "alerts_pkey" PRIMARY KEY ("environment","cause")
);

CREATE TABLE "notices" (
    "id" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "next_attempt_at" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "notices_pkey" PRIMARY KEY ("id")
);

CREATE UNIQUE INDEX "site_keys_hash_key" ON "site_keys"("hash");

CREATE UNIQUE INDEX "users_email_key" ON "users"("email");

CREATE INDEX "audit_entries_subject_idx" ON "audit_entries"("subject");

CREATE INDEX "events_environment_occurred_at_event_id_idx" ON "events"("environment", "occurred_at", "event_id");

CREATE INDEX "events_environment_state_occurred_at_idx" ON "events"("environment", "state", "occurred_at");

CREATE INDEX "events_environment_event_type_occurred_at_idx" ON "events"("environment", "event_type", "occurred_at");

CREATE INDEX "events_subscription_id_idx" ON "events"("subscription_id");

CREATE INDEX "events_customer_id_idx" ON "events"("customer_id");

CREATE INDEX "deliveries_event_id_idx" ON "deliveries"("event_id");

CREATE INDEX "deliveries_environment_received_at_idx" ON "deliveries"("environment", "received_at");

CREATE INDEX "subscriptions_customer_id_idx" ON "subscriptions"("customer_id");

CREATE INDEX "subscriptions_environment_version_idx" ON "subscriptions"("environment", "version");

CREATE INDEX "subscriptions_environment_status_id_idx" ON "subscriptions"("environment", "status", "id");

CREATE INDEX "customers_search_text_idx" ON "customers" USING GIN ("search_text" gin_trgm_ops);

CREATE INDEX "grants_customer_id_idx" ON "grants"("customer_id");

CREATE INDEX "grants_account_idx" ON "grants"("account");

CREATE INDEX "grants_environment_version_idx" ON "grants"("environment", "version");

CREATE INDEX "grants_expires_at_idx" ON "grants"("expires_at");

CREATE INDEX "changes_subject_id_idx" ON "changes"("subject_id");

CREATE INDEX "findings_subject_id_idx" ON "findings"("subject_id");

CREATE INDEX "runs_environment_kind_finished_at_idx" ON "runs"("environment", "kind", "finished_at");

CREATE INDEX "runs_environment_id_idx" ON "runs"("environment", "id");

CREATE INDEX "runs_state_idx" ON "runs"("state");

CREATE INDEX "messages_endpoint_id_id_idx" ON "messages"("endpoint_id", "id");

CREATE INDEX "messages_endpoint_id_next_attempt_at_idx" ON "messages"("endpoint_id", "next_attempt_at");

CREATE INDEX "attempts_message_id_idx" ON "attempts"("message_id");

ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "messages" ADD CONSTRAINT "messages_endpoint_id_fkey" FOREIGN KEY ("endpoint_id") REFERENCES "endpoints"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "attempts" ADD CONSTRAINT "attempts_message_id_fkey" FOREIGN KEY ("message_id") REFERENCES "messages"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Paddle's ids are compared byte by byte, as Paddle pages them, whatever the database's locale.
ALTER TABLE "events"
  ALTER "event_id" TYPE TEXT COLLATE "C", ALTER "entity_id" TYPE TEXT COLLATE "C",
  ALTER "subscription_id" TYPE TEXT COLLATE "C", ALTER "customer_id" TYPE TEXT COLLATE "C";
ALTER TABLE "payloads" ALTER "event_id" TYPE TEXT COLLATE "C";
ALTER TABLE "deliveries" ALTER "event_id" TYPE TEXT COLLATE "C", ALTER "notification_id" TYPE TEXT COLLATE "C";
ALTER TABLE "subscriptions" ALTER "id" TYPE TEXT COLLATE "C", ALTER "customer_id" TYPE TEXT COLLATE "C";
ALTER TABLE "customers" ALTER "id" TYPE TEXT COLLATE "C";
ALTER TABLE "changes" ALTER "subject_id" TYPE TEXT COLLATE "C", ALTER "event_id" TYPE TEXT COLLATE "C";

CREATE INDEX "events_attention" ON "events" ("environment", "occurred_at", "event_id")
  WHERE "state" IN ('unmapped', 'failed', 'invalid');
CREATE INDEX "events_causes" ON "events" USING GIN ("causes") WHERE "state" IN ('unmapped', 'failed', 'invalid');
CREATE INDEX "events_noted" ON "events" ("environment") WHERE "note" IS NOT NULL;
CREATE INDEX "events_entity" ON "events" ("entity_id") WHERE "entity_id" IS NOT NULL;
CREATE INDEX "events_invoice" ON "events" (lower("invoice_number")) WHERE "invoice_number" IS NOT NULL;
CREATE INDEX "events_recovered" ON "events" ("environment", "source", "occurred_at") WHERE "source" <> 'delivered';
CREATE INDEX "deliveries_notification" ON "deliveries" ("notification_id") WHERE "notification_id" IS NOT NULL;
CREATE INDEX "subscriptions_account" ON "subscriptions" ("account", "environment") WHERE "account" IS NOT NULL;
CREATE INDEX "subscriptions_account_search" ON "subscriptions" ((lower("account") COLLATE "C")) WHERE "account" IS NOT NULL;
CREATE INDEX "subscriptions_resource_search" ON "subscriptions" ((lower("resource") COLLATE "C")) WHERE "resource" IS NOT NULL;
CREATE INDEX "subscriptions_account_part" ON "subscriptions" USING GIN ("account" gin_trgm_ops) WHERE "account" IS NOT NULL;
CREATE INDEX "subscriptions_resource_part" ON "subscriptions" USING GIN ("resource" gin_trgm_ops) WHERE "resource" IS NOT NULL;
CREATE INDEX "subscriptions_unentitled" ON "subscriptions" ("environment", "id") WHERE NOT "entitled";
CREATE INDEX "subscriptions_scheduled" ON "subscriptions" ("environment", "scheduled_action", "id") WHERE "scheduled_action" IS NOT NULL;
CREATE INDEX "subscriptions_plans" ON "subscriptions" USING GIN ("plan_keys");
CREATE INDEX "subscriptions_unlinked" ON "subscriptions" ("environment", "id") WHERE "account" IS NULL AND "entitled";
CREATE INDEX "subscriptions_due" ON "subscriptions" ("environment", "due_at") WHERE "due_at" IS NOT NULL;
CREATE INDEX "subscriptions_expiry" ON "subscriptions" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "customers_email" ON "customers" (lower("email"));
CREATE INDEX "changes_account" ON "changes" ("account") WHERE "account" IS NOT NULL;
CREATE UNIQUE INDEX "destinations_name" ON "destinations" ("environment", "name") WHERE "revoked_at" IS NULL;
CREATE UNIQUE INDEX "runs_one_at_a_time" ON "runs" ("environment") WHERE "state" = 'running';

-- lz4 is several times quicker than the default, but not every build has it.
DO $$ BEGIN
  ALTER TABLE "payloads" ALTER "body" SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

CREATE FUNCTION tally_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies
    SELECT environment, 'state', state, count(*) FROM added GROUP BY 1, 3
    UNION ALL SELECT environment, 'cause', cause, count(*) FROM added, unnest(causes) cause GROUP BY 1, 3
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  IF TG_OP = 'UPDATE' THEN
    UPDATE tallies SET count = tallies.count - gone.count FROM (
      SELECT environment, 'state' AS name, state AS key, count(*) FROM removed GROUP BY 1, 3
      UNION ALL SELECT environment, 'cause', cause, count(*) FROM removed, unnest(causes) cause GROUP BY 1, 3
    ) gone WHERE (tallies.environment, tallies.name, tallies.key) = (gone.environment, gone.name, gone.key);
  ELSE
    INSERT INTO traffic
      SELECT environment, date_trunc('hour', received_at, 'UTC'), 'source', source, count(*), 0 FROM added GROUP BY 1, 2, 4
    ON CONFLICT (environment, hour, name, key) DO UPDATE SET count = traffic.count + excluded.count;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER tally_added AFTER INSERT ON "events"
  REFERENCING NEW TABLE AS added EXECUTE FUNCTION tally_events();
CREATE TRIGGER tally_changed AFTER UPDATE ON "events"
  REFERENCING NEW TABLE AS added OLD TABLE AS removed EXECUTE FUNCTION tally_events();

CREATE FUNCTION tally_subscriptions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies SELECT environment, 'status', status, count(*) FROM added GROUP BY 1, 3
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  IF TG_OP = 'UPDATE' THEN
    UPDATE tallies SET count = tallies.count - gone.count
    FROM (SELECT environment, status, count(*) FROM removed GROUP BY 1, 2) gone
    WHERE (tallies.environment, tallies.name, tallies.key) = (gone.environment, 'status', gone.status);
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER tally_added AFTER INSERT ON "subscriptions"
  REFERENCING NEW TABLE AS added EXECUTE FUNCTION tally_subscriptions();
CREATE TRIGGER tally_changed AFTER UPDATE ON "subscriptions"
  REFERENCING NEW TABLE AS added OLD TABLE AS removed EXECUTE FUNCTION tally_subscriptions();

CREATE FUNCTION tally_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO traffic
    SELECT environment, date_trunc('hour', received_at, 'UTC'), name, key, count(*), max(answer_ms)
    FROM added, LATERAL (VALUES
      ('outcome', outcome),
      ('speed', CASE WHEN answer_ms <= 50 THEN '50' WHEN answer_ms <= 250 THEN '250'
                     WHEN answer_ms <= 1000 THEN '1000' ELSE '5000' END)) kinds (name, key)
    GROUP BY 1, 2, 3, 4
  ON CONFLICT (environment, hour, name, key) DO UPDATE
    SET count = traffic.count + excluded.count, slowest_ms = greatest(traffic.slowest_ms, excluded.slowest_ms);
  RETURN NULL;
END $$;
CREATE TRIGGER tally_added AFTER INSERT ON "deliveries"
  REFERENCING NEW TABLE AS added EXECUTE FUNCTION tally_deliveries();

INSERT INTO "installation" ("id") VALUES (gen_random_uuid());
INSERT INTO "environments" ("environment", "feed_epoch", "rules_revision", "catalogue")
  SELECT name, left(gen_random_uuid()::text, 8), gen_random_uuid(),
    '{"plans":[],"ignored_price_ids":[],"ignored_product_ids":[]}'
  FROM unnest(enum_range(NULL::environment)) name;

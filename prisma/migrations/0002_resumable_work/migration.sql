ALTER TABLE "environments" ADD COLUMN "republish_cause" TEXT;

ALTER TABLE "changes" ADD COLUMN "follows" BIGINT;

ALTER TABLE "site_keys" ADD COLUMN "last_used_at" TIMESTAMPTZ(6);

CREATE TABLE "erasures" (
    "environment" "environment" NOT NULL,
    "customer_id" TEXT NOT NULL,
    "email" TEXT,
    "name" TEXT,

    CONSTRAINT "erasures_pkey" PRIMARY KEY ("environment","customer_id")
);

-- The counting triggers name their columns, so that a later migration may add one.
CREATE OR REPLACE FUNCTION tally_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies (environment, name, key, count)
    SELECT environment, 'state', state, count(*) FROM added GROUP BY 1, 3
    UNION ALL SELECT environment, 'cause', cause, count(*) FROM added, unnest(causes) cause GROUP BY 1, 3
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  IF TG_OP = 'UPDATE' THEN
    UPDATE tallies SET count = tallies.count - gone.count FROM (
      SELECT environment, 'state' AS name, state AS key, count(*) FROM removed GROUP BY 1, 3
      UNION ALL SELECT environment, 'cause', cause, count(*) FROM removed, unnest(causes) cause GROUP BY 1, 3
    ) gone WHERE (tallies.environment, tallies.name, tallies.key) = (gone.environment, gone.name, gone.key);
  ELSE
    INSERT INTO traffic (environment, hour, name, key, count, slowest_ms)
      SELECT environment, date_trunc('hour', received_at, 'UTC'), 'source', source, count(*), 0 FROM added GROUP BY 1, 2, 4
    ON CONFLICT (environment, hour, name, key) DO UPDATE SET count = traffic.count + excluded.count;
  END IF;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION tally_subscriptions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies (environment, name, key, count) SELECT environment, 'status', status, count(*) FROM added GROUP BY 1, 3
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  IF TG_OP = 'UPDATE' THEN
    UPDATE tallies SET count = tallies.count - gone.count
    FROM (SELECT environment, status, count(*) FROM removed GROUP BY 1, 2) gone
    WHERE (tallies.environment, tallies.name, tallies.key) = (gone.environment, 'status', gone.status);
  END IF;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION tally_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO traffic (environment, hour, name, key, count, slowest_ms)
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

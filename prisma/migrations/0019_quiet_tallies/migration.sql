-- An upsert fires a table's statement trigger for updates even when it updates nothing, so every delivery paid for
-- counting changes that it had not made. These triggers fire only for a row whose counted columns changed. Inserts
-- keep their statement triggers, because a restore adds a million rows in one transaction.
DROP TRIGGER tally_changed ON "events";
DROP TRIGGER tally_changed ON "subscriptions";

CREATE OR REPLACE FUNCTION tally_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  WITH tallied AS (
    INSERT INTO tallies (environment, name, key, count)
      SELECT environment, name, key, count(*)
      FROM added, LATERAL (SELECT 'state', state UNION ALL SELECT 'cause', unnest(causes)) kinds (name, key)
      GROUP BY 1, 2, 3
    ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count)
  INSERT INTO traffic (environment, hour, name, key, count, slowest_ms)
    SELECT environment, date_trunc('hour', received_at, 'UTC'), 'source', source, count(*), 0 FROM added GROUP BY 1, 2, 4
  ON CONFLICT (environment, hour, name, key) DO UPDATE SET count = traffic.count + excluded.count;
  RETURN NULL;
END $$;

CREATE FUNCTION retally_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies (environment, name, key, count)
    SELECT NEW.environment, name, key, sum(step) FROM (
      VALUES ('state', OLD.state, -1), ('state', NEW.state, 1)
      UNION ALL SELECT 'cause', unnest(OLD.causes), -1
      UNION ALL SELECT 'cause', unnest(NEW.causes), 1) steps (name, key, step)
    GROUP BY name, key
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  RETURN NULL;
END $$;

CREATE TRIGGER tally_changed AFTER UPDATE ON "events" FOR EACH ROW
  WHEN ((OLD.state, OLD.causes) IS DISTINCT FROM (NEW.state, NEW.causes)) EXECUTE FUNCTION retally_event();

CREATE OR REPLACE FUNCTION tally_subscriptions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies (environment, name, key, count) SELECT environment, 'status', status, count(*) FROM added GROUP BY 1, 3
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  RETURN NULL;
END $$;

CREATE FUNCTION retally_subscription() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies (environment, name, key, count)
    VALUES (OLD.environment, 'status', OLD.status, -1), (NEW.environment, 'status', NEW.status, 1)
  ON CONFLICT (environment, name, key) DO UPDATE SET count = tallies.count + excluded.count;
  RETURN NULL;
END $$;

CREATE TRIGGER tally_changed AFTER UPDATE ON "subscriptions" FOR EACH ROW
  WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION retally_subscription();

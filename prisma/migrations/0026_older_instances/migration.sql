-- An instance that is older than the database would acknowledge events and store them by its own rules. So each of
-- Oarlock's sessions names the newest migration that it has, and writes nothing once the database has had a later one.
-- Sessions of 0.1.0 and 0.2.0 name none. Those of people and other programs are left alone.
CREATE FUNCTION refuse_older_instance() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  -- A delivery fires this about twenty times, so each transaction is checked at its first write alone.
  IF current_setting('oarlock.may_write', true) = 'on' THEN RETURN NULL; END IF;
  PERFORM set_config('oarlock.may_write', 'on', true);
  -- A URL could give 0.1.0 another name, but not other time-outs.
  IF current_setting('application_name') = 'oarlock' OR (current_setting('lock_timeout') = '3s'
    AND current_setting('statement_timeout') = '8s' AND current_setting('idle_in_transaction_session_timeout') = '5s')
  THEN
    IF EXISTS (SELECT FROM _prisma_migrations WHERE finished_at IS NOT NULL
      AND migration_name COLLATE "C" > coalesce(current_setting('oarlock.migration', true), ''))
    THEN
      -- Every release takes this code for an outage, and answers 503.
      RAISE object_not_in_prerequisite_state USING MESSAGE =
        'A newer Oarlock has upgraded the database, so this instance may not write to it. Replace it with the newer version';
    END IF;
  END IF;
  RETURN NULL;
END $$;

DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY[
    'installation', 'environments', 'upgrade_steps', 'destinations', 'site_keys', 'users', 'sessions',
    'sign_in_attempts', 'audit_entries', 'events', 'payloads', 'deliveries', 'replays', 'rejections', 'turned_away',
    'subscriptions', 'payments', 'purchases', 'customers', 'erasures', 'prices', 'grants', 'changes', 'findings',
    'runs', 'bulk_actions', 'endpoints', 'announcements', 'messages', 'attempts', 'alerts', 'notices', 'tallies',
    'traffic']
  LOOP
    EXECUTE format('CREATE TRIGGER refuse_older_instance BEFORE INSERT OR UPDATE OR DELETE ON %I
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_older_instance()', name);
  END LOOP;
END $$;

-- Version 0.1.0 does not read purchases, so it would say that a buyer has no access. Its query compares a customer or
-- an account with something that it calls `wanted`. A column of that name and another type makes it fail instead.
ALTER TABLE grants ADD COLUMN wanted BOOLEAN;

-- Jobs move to a queue that 0.2.0 does not read. The sweep finds all other work again at once.
UPDATE notices SET next_attempt_at = now();

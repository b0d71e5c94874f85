-- The lookups behind every question and every delivery. A function's plans are made once for each connection, and its
-- settings leave the planner one index for each lookup, whatever the statistics say. The cast hides the indexes that
-- start with the environment. Only the primary key gives ids in order, and BETWEEN keeps that order from being dropped.

-- STABLE gives all of its queries the caller's snapshot, so the views are true of one moment.
CREATE FUNCTION stored_views(here environment, customer_ids text[], accounts text[], subscription_ids text[])
RETURNS SETOF json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
  RETURN QUERY SELECT catalogue_view FROM environments WHERE environment = here;
  IF customer_ids <> '{}' THEN
    RETURN QUERY SELECT view FROM subscriptions WHERE customer_id = ANY(customer_ids) AND environment::text = here::text
      UNION ALL SELECT view FROM purchases WHERE customer_id = ANY(customer_ids) AND environment::text = here::text
      UNION ALL SELECT view FROM grants WHERE customer_id = ANY(customer_ids) AND environment::text = here::text;
  END IF;
  IF accounts <> '{}' THEN
    RETURN QUERY SELECT view FROM subscriptions WHERE account = ANY(accounts) AND environment::text = here::text
      UNION ALL SELECT view FROM purchases WHERE account = ANY(accounts) AND environment::text = here::text
      UNION ALL SELECT view FROM grants WHERE account = ANY(accounts) AND environment::text = here::text;
  END IF;
  IF subscription_ids <> '{}' THEN
    RETURN QUERY SELECT view FROM unnest(subscription_ids) wanted, LATERAL (
      SELECT view FROM subscriptions WHERE environment = here AND id BETWEEN wanted AND wanted ORDER BY id) found;
  END IF;
END $$;

CREATE FUNCTION lock_subscriptions(here environment, ids text[])
RETURNS SETOF subscriptions LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
  RETURN QUERY SELECT found.* FROM unnest(ids) wanted, LATERAL (
    SELECT * FROM subscriptions WHERE environment = here AND id BETWEEN wanted AND wanted
    ORDER BY id FOR UPDATE SKIP LOCKED) found;
END $$;

import { query } from '../support/postgres';

/** The seller's own site, in the same database and behind the same pooler. It also uses Prisma and pg-boss. */
export async function installOtherApp(url) {
  await query(
    url,
    `CREATE TABLE users (id int PRIMARY KEY, email text);
    CREATE TABLE _prisma_migrations (id text PRIMARY KEY, migration_name text);
    CREATE SCHEMA pgboss;
    CREATE TABLE pgboss.version (version int);
    INSERT INTO users VALUES (42, 'buyer@example.com');
    INSERT INTO _prisma_migrations VALUES ('1', '0001_site');
    INSERT INTO pgboss.version VALUES (1);`,
  );
}

/** All that the site would notice: what exists outside Oarlock's schema, its own rows, and its connection's settings. */
export async function seenByOtherApp(url) {
  const [seen] = await query(
    url,
    `WITH objects AS (
      SELECT relnamespace AS schema, relname AS name FROM pg_class
      UNION SELECT pronamespace, proname FROM pg_proc
      UNION SELECT typnamespace, typname FROM pg_type
    )
    SELECT
      (SELECT json_agg(nspname || '.' || name ORDER BY nspname, name) FROM objects JOIN pg_namespace ON oid = schema
        WHERE nspname !~ '^(pg_.*|information_schema|oarlock)$') AS objects,
      (SELECT json_agg(users) FROM users) AS users,
      (SELECT json_agg(migration) FROM _prisma_migrations AS migration) AS migrations,
      (SELECT json_agg(version) FROM pgboss.version) AS queue,
      (SELECT json_object_agg(name, setting) FROM pg_settings WHERE source <> 'default') AS settings`,
  );
  return seen;
}

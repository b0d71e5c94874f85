import { TABLES } from '@/lib/operations/backup/format';
import { sql } from './oarlock';

/** Returns the way to put every row back, behind Oarlock's back. The drill does it with PostgreSQL's own tools. */
export async function snapshot() {
  await sql('DROP SCHEMA IF EXISTS snapshot CASCADE; CREATE SCHEMA snapshot');
  await sql(TABLES.map((table) => `CREATE TABLE snapshot.${table} AS TABLE ${table}`).join(';'));
  return () =>
    sql(TABLES.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE snapshot.${table}`).join(';'));
}

import { sql } from './oarlock';

/** Makes every write to these tables fail as on a full disk. Returns the way to undo that. */
export async function fillDisk(tables = ['events', 'turned_away']) {
  await sql(`CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$`);
  for (const table of tables)
    await sql(`CREATE TRIGGER sabotage BEFORE INSERT ON ${table} EXECUTE FUNCTION sabotage()`);
  return () => sql('DROP FUNCTION sabotage CASCADE');
}

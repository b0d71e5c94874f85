import { Prisma } from './database';

export type Sql = Prisma.Sql;
export const { sql, raw } = Prisma;

/** Objects as rows of `table`, in one parameter however many there are. */
export function rowsOf(table: string, rows: object[]): Sql {
  return sql`json_populate_recordset(NULL::${raw(table)}, ${JSON.stringify(rows)}::json)`;
}

export function allOf(conditions: (Sql | false | '' | null | undefined)[]): Sql {
  return Prisma.join(
    conditions.filter((condition): condition is Sql => Boolean(condition)),
    ' AND ',
  );
}

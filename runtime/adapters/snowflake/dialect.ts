import { COLUMN_TYPES } from '../../../model/layouts.ts';
import type { ObjectName } from '../../../model/names.ts';
import { quoteName, snowflakeString } from '../../../model/quoting.ts';
import { type Connection, type Dialect, Sql, sql } from '../../ports/sql.ts';

/** An object's row in SHOW, which needs no running warehouse. */
export async function showObject(
  connection: Connection,
  type: 'TABLES' | 'VIEWS',
  object: ObjectName,
) {
  const [database, schema, name] = object;
  const show = `SHOW ${type} LIKE ${snowflakeString(name)} IN SCHEMA ${quoteName(database, schema)}`;
  // LIKE may match other names too, since an underscore stands for any character.
  return (await connection.query(new Sql(show))).find((row) => row.name === name);
}

export const snowflakeDialect: Dialect = {
  table: (name) => new Sql(quoteName(...name)),
  foreignTable: (name) => new Sql(quoteName(...name)),
  columnOf: (row) => ({ name: String(row.name), type: String(row.type) }),
  async rowCount(connection, table) {
    const row = await showObject(connection, 'TABLES', table);
    return row && Number(row.rows);
  },
  types: COLUMN_TYPES,
  parseJson: (text) => sql`PARSE_JSON(${text})`,
  printJson: (variant) => sql`TO_JSON(${variant})`,
  textToVariant: (text) => sql`TO_VARIANT(${text})`,
  firstMatch: (text, pattern) => sql`REGEXP_SUBSTR(${text}, ${pattern})`,
  epochMs: (timestamp) => sql`DATE_PART(EPOCH_MILLISECOND, ${timestamp})`,
};

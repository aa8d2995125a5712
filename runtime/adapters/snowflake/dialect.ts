import { COLUMN_TYPES } from '../../../model/layouts.ts';
import { quoteName, snowflakeString } from '../../../model/quoting.ts';
import { type Dialect, Sql, sql } from '../../ports/sql.ts';

export const snowflakeDialect: Dialect = {
  table: (name) => new Sql(quoteName(...name)),
  foreignTable: (name) => new Sql(quoteName(...name)),
  columnOf: (row) => ({ name: String(row.name), type: String(row.type) }),
  async rowCount(connection, [database, schema, name]) {
    const show = `SHOW TABLES LIKE ${snowflakeString(name)} IN SCHEMA ${quoteName(database, schema)}`;
    // In LIKE, an underscore stands for any character.
    const row = (await connection.query(new Sql(show))).find((it) => it.name === name);
    return row && Number(row.rows);
  },
  types: COLUMN_TYPES,
  parseJson: (text) => sql`PARSE_JSON(${text})`,
  printJson: (variant) => sql`TO_JSON(${variant})`,
  textToVariant: (text) => sql`TO_VARIANT(${text})`,
  firstMatch: (text, pattern) => sql`REGEXP_SUBSTR(${text}, ${pattern})`,
  epochMs: (timestamp) => sql`DATE_PART(EPOCH_MILLISECOND, ${timestamp})`,
};

/** A quoted, dotted name. Snowflake and DuckDB share this form. */
export const quoteName = (...parts: readonly string[]): string =>
  parts.map((part) => `"${part.replaceAll('"', '""')}"`).join('.');

/** A string literal, for where Snowflake takes no bind, such as the file list of a COPY. */
export const snowflakeString = (text: string): string =>
  `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`;

export const duckdbString = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const escapeGoogleSql = (text: string): string =>
  text
    .replace(/[\\'`]/g, '\\$&')
    .replaceAll('\n', '\\n')
    .replaceAll('\r', '\\r');

export const googleSqlString = (text: string): string => `'${escapeGoogleSql(text)}'`;
export const googleSqlName = (name: string): string => `\`${escapeGoogleSql(name)}\``;

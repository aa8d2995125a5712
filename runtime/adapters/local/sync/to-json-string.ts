import { quoteName } from '../../../../model/quoting.ts';
import type { Field } from '../../../ports/source.ts';
import { unsupportedType } from '../../../sync/columns.ts';

// DuckDB expressions for a nested value as BigQuery's TO_JSON_STRING writes it.

/** Text in a Parquet file that is declared as BYTES is base64. */
export const asBlob = (value: string): string =>
  `IF(typeof(${value}) = 'BLOB', CAST(${value} AS BLOB), from_base64(CAST(${value} AS VARCHAR)))`;

/** Text that is declared as JSON is JSON already. */
export const asJsonText = (value: string): string =>
  `IF(typeof(${value}) = 'VARCHAR', CAST(${value} AS VARCHAR), CAST(to_json(${value}) AS VARCHAR))`;

/** Gives a JSON number if the value is whole and fits a double, and otherwise a string. */
function exactNumber(value: string): string {
  const text = String.raw`regexp_replace(CAST(${value} AS VARCHAR), '\.0*$|(\.\d*[1-9])0+$', '\1')`;
  const whole = `TRY_CAST(${text} AS BIGINT)`;
  const isSafe = String.raw`regexp_full_match(${text}, '-?\d+') AND ${whole} BETWEEN ${-(2 ** 53)} AND ${2 ** 53}`;
  return `IF(${isSafe}, to_json(${whole}), to_json(${text}))`;
}

function float(value: string): string {
  const number = `CAST(${value} AS DOUBLE)`;
  const word = `CASE WHEN isnan(${number}) THEN 'NaN' WHEN ${number} > 0 THEN 'Infinity' WHEN ${number} < 0 THEN '-Infinity' END`;
  return `IF(isfinite(${number}), to_json(${number}), to_json(${word}))`;
}

/** Formats a time with zero, three or six fractional digits. */
const isoTime = (value: string, type: string): string =>
  String.raw`regexp_replace(strftime(CAST(${value} AS ${type}), '%Y-%m-%dT%H:%M:%S.%f'), '(\.000)?000$', '')`;

const SCALARS: Readonly<Record<string, (value: string) => string>> = {
  BYTES: (value) => `to_base64(${asBlob(value)})`,
  INTEGER: exactNumber,
  NUMERIC: exactNumber,
  BIGNUMERIC: exactNumber,
  FLOAT: float,
  DATETIME: (value) => isoTime(value, 'TIMESTAMP'),
  TIMESTAMP: (value) => `${isoTime(value, 'TIMESTAMPTZ')} || 'Z'`,
  JSON: (value) => `CAST(${asJsonText(value)} AS JSON)`,
};

function jsonValue(value: string, field: Field, path: string, depth: number): string {
  if (/\bBLOB\b| in Parquet$/.test(field.type)) throw unsupportedType(path, field.type);
  if (field.repeated) {
    const element = `element_${depth}`;
    const each = jsonValue(element, { ...field, repeated: false }, path, depth + 1);
    return each === element ? value : `list_transform(${value}, lambda ${element}: ${each})`;
  }
  if (field.type !== 'RECORD') return SCALARS[field.type]?.(value) ?? value;
  const members = field.fields.map((member) => {
    const name = quoteName(member.name);
    return `${name} := ${jsonValue(`${value}.${name}`, member, `${path}.${member.name}`, depth)}`;
  });
  return `IF(${value} IS NULL, NULL, to_json(struct_pack(${members.join(', ')})))`;
}

export const toJsonString = (value: string, field: Field): string =>
  `CAST(to_json(${jsonValue(value, field, field.name, 0)}) AS VARCHAR)`;

import { type DuckDBType, DuckDBTypeId } from '@duckdb/node-api';
import { isInteger, isLosslessNumber } from 'lossless-json';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import type { Field } from '../../../ports/source.ts';
import { fitsInt64 } from './spellings.ts';

const SCALARS: Partial<Record<DuckDBTypeId, string>> = {
  [DuckDBTypeId.VARCHAR]: 'STRING',
  [DuckDBTypeId.BOOLEAN]: 'BOOLEAN',
  [DuckDBTypeId.TINYINT]: 'INTEGER',
  [DuckDBTypeId.SMALLINT]: 'INTEGER',
  [DuckDBTypeId.INTEGER]: 'INTEGER',
  [DuckDBTypeId.BIGINT]: 'INTEGER',
  [DuckDBTypeId.FLOAT]: 'FLOAT',
  [DuckDBTypeId.DOUBLE]: 'FLOAT',
  [DuckDBTypeId.UTINYINT]: 'INTEGER',
  [DuckDBTypeId.USMALLINT]: 'INTEGER',
  [DuckDBTypeId.UINTEGER]: 'INTEGER',
  [DuckDBTypeId.UBIGINT]: 'BIGNUMERIC',
  [DuckDBTypeId.UUID]: 'STRING',
  [DuckDBTypeId.ENUM]: 'STRING',
  [DuckDBTypeId.BLOB]: 'BYTES',
  [DuckDBTypeId.TIME_TZ]: 'TIME',
  [DuckDBTypeId.TIMESTAMP]: 'DATETIME',
  [DuckDBTypeId.TIMESTAMP_MS]: 'DATETIME',
  [DuckDBTypeId.TIMESTAMP_NS]: 'DATETIME',
  [DuckDBTypeId.TIMESTAMP_TZ]: 'TIMESTAMP',
  [DuckDBTypeId.GEOMETRY]: 'GEOGRAPHY',
};

/** A Parquet column in BigQuery's terms. */
export function fieldOfType(name: string, type: DuckDBType): Field {
  if (type.typeId === DuckDBTypeId.LIST) {
    const element = fieldOfType(name, type.valueType);
    if (!element.repeated) return { ...element, repeated: true };
    // BigQuery has no list of lists, so an inner list becomes JSON. That would garble bytes.
    const hasBytes = /\bBLOB\b/.test(String(type));
    return { name, type: hasBytes ? String(type) : 'JSON', repeated: true, fields: [] };
  }
  const leaf = { name, repeated: false, fields: [] };
  if (type.typeId === DuckDBTypeId.DECIMAL) {
    return { ...leaf, type: 'BIGNUMERIC', digits: { precision: type.width, scale: type.scale } };
  }
  if (type.typeId !== DuckDBTypeId.STRUCT) {
    return { ...leaf, type: type.alias ?? SCALARS[type.typeId] ?? String(type) };
  }
  const fields = type.entryTypes.map((inner, at) => fieldOfType(type.entryNames[at] ?? '', inner));
  return { name, type: 'RECORD', repeated: false, fields };
}

function typeOfValue(value: unknown): string {
  if (isLosslessNumber(value)) {
    if (!isInteger(value.value)) return 'FLOAT';
    return fitsInt64(value.value) ? 'INTEGER' : 'BIGNUMERIC';
  }
  if (isRecord(value)) return 'RECORD';
  return typeof value === 'boolean' ? 'BOOLEAN' : 'STRING';
}

/** The fields that some JSON rows have. One whose values differ in type is listed once for each. */
export class JsonShape {
  readonly #seen = new Map<string, Omit<Field, 'fields'> & { inner: JsonShape }>();

  learn(row: JsonRow): void {
    for (const [name, value] of Object.entries(row)) {
      if (value === null) continue;
      const repeated = Array.isArray(value);
      const type = repeated ? 'RECORD' : typeOfValue(value);
      const key = `${repeated}${type} ${name}`;
      const field = this.#seen.get(key) ?? { name, type, repeated, inner: new JsonShape() };
      this.#seen.set(key, field);
      for (const element of repeated ? value : [value])
        if (isRecord(element)) field.inner.learn(element);
    }
  }

  get fields(): Field[] {
    return [...this.#seen.values()].map(({ inner, ...field }) => ({
      ...field,
      fields: inner.fields,
    }));
  }
}

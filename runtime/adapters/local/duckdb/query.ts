import {
  DuckDBTypeId,
  type DuckDBValueConverter,
  JsonDuckDBValueConverter,
} from '@duckdb/node-api';
import { isNumber, LosslessNumber, parse } from 'lossless-json';
import type { WarehouseFile } from './warehouse-file.ts';

const WIDE_NUMBERS = [
  DuckDBTypeId.BIGINT,
  DuckDBTypeId.UBIGINT,
  DuckDBTypeId.HUGEINT,
  DuckDBTypeId.UHUGEINT,
  DuckDBTypeId.DECIMAL,
];

/** Numbers stay numbers with all their digits, and a JSON column is a value and not a string. */
const exactJson: DuckDBValueConverter<unknown> = (value, type, converter) => {
  const text = String(value);
  if (value !== null && WIDE_NUMBERS.includes(type.typeId) && isNumber(text)) {
    return new LosslessNumber(text);
  }
  if (value !== null && type.alias === 'JSON') {
    try {
      return parse(text);
    } catch {
      // DuckDB's JSON allows NaN and Infinity.
      return text;
    }
  }
  return (JsonDuckDBValueConverter as DuckDBValueConverter<unknown>)(value, type, converter);
};

/** Runs a user's own SQL. The values are for lossless-json's `stringify`. */
export const queryWarehouse = (warehouse: WarehouseFile, query: string) =>
  warehouse.connect(async (connection) => {
    await connection.run(
      "SET TimeZone = 'UTC'; SET preserve_insertion_order = true; RESET memory_limit; RESET threads",
    );
    const result = await connection.runAndReadAll(query);
    const columns = result.deduplicatedColumnNames();
    // convertRows is of no use here, because its types lack the JSON alias.
    const types = result.columnTypes();
    const rows = result
      .getRows()
      .map((row) =>
        Object.fromEntries(
          types.map((type, at) => [columns[at], exactJson(row[at] ?? null, type, exactJson)]),
        ),
      );
    return { columns, rows };
  });

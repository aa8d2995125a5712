import { googleSqlName } from '../../../model/quoting.ts';
import type { SyncColumn } from '../../sync/columns.ts';
import type { QueryDialect } from '../../sync/ports.ts';

/** Parquet cannot tell DATETIME from TIMESTAMP, and a VARIANT holds no 76 digits, so text travels. */
function encode(value: string, { type }: SyncColumn): string {
  switch (type) {
    case 'STRING':
    case 'INTEGER':
    case 'BOOLEAN':
      return value;
    case 'FLOAT':
      // Google calls a CAST's text approximate; 17 digits give back every double.
      return `FORMAT('%.17g', ${value})`;
    case 'TIMESTAMP':
      return `FORMAT_TIMESTAMP('%E4Y-%m-%dT%H:%M:%E6S+00:00', ${value}, 'UTC')`;
    case 'BYTES':
      return `TO_HEX(${value})`;
    case 'GEOGRAPHY':
      return `TO_HEX(ST_ASBINARY(${value}))`;
    case 'JSON':
    case 'VARIANT':
      return `IF(${value} IS NULL, NULL, TO_JSON_STRING(${value}))`;
    default:
      return `CAST(${value} AS STRING)`;
  }
}

export const googleSqlFlattening: QueryDialect = {
  name: googleSqlName,
  literal: (text) => text,
  unnest: (array, alias) => `LEFT JOIN UNNEST(${array}) AS ${alias}`,
  sumOver: (array, alias, value) => `(SELECT SUM(${value}) FROM UNNEST(${array}) AS ${alias})`,
  encode,
};

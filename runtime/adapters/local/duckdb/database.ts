import type { DuckDBConnection } from '@duckdb/node-api';
import {
  createTable,
  FENCE_LAYOUT,
  type Layout,
  LEDGER_LAYOUT,
  seedFence,
} from '../../../../model/layouts.ts';
import type { ObjectName } from '../../../../model/names.ts';
import type { Database } from '../../../ports/sql.ts';
import type { WarehouseTables } from '../../../staged/publish.ts';
import { duckdbDialect } from './dialect.ts';

export interface DuckDb {
  connect<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T>;
}

export const createLocalTable = (name: ObjectName, layout: Layout): string =>
  createTable(duckdbDialect.table(name).text, layout, duckdbDialect.types);

export const createLedger = ({ ledger, fence }: WarehouseTables): string[] => [
  createLocalTable(ledger, LEDGER_LAYOUT),
  createLocalTable(fence, FENCE_LAYOUT),
  seedFence(duckdbDialect.table(fence).text),
];

/** DuckDB stands in for Snowflake. `deploy` creates on first use what Terraform would. */
export function duckdbDatabase(duckdb: DuckDb, deploy: readonly string[]): Database {
  let deployed = false;
  return {
    dialect: duckdbDialect,
    connect: (work) =>
      duckdb.connect(async (native) => {
        if (!deployed) await native.run(['BEGIN', ...deploy, 'COMMIT'].join(';\n'));
        deployed = true;
        return work({
          query: async ({ text, binds }) =>
            (await native.runAndReadAll(text, [...binds])).getRowObjectsJS(),
          execute: async ({ text, binds }) => (await native.run(text, [...binds])).rowsChanged,
        });
      }),
  };
}

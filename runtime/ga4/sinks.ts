import { columnList, SINK_LAYOUT } from '../../model/layouts.ts';
import { type Connection, type Database, joinSql, Sql, sql, valuesClause } from '../ports/sql.ts';
import type { LedgerEntry } from '../staged/ledger.ts';
import {
  ensureAllRows,
  type LandedRows,
  SqlWarehouse,
  type WarehouseTables,
} from '../staged/publish.ts';
import type { PendingLoad } from '../staged/warehouse.ts';

const onDatesOf = (loads: readonly PendingLoad[]) =>
  sql`"SOURCE_TABLE_DATE" IN (${joinSql(loads.map(({ date }) => sql`CAST(${date} AS DATE)`))})`;

type Origin = Pick<LedgerEntry['detail'], 'table' | 'read' | 'readAt' | 'reason'>;

/** A slice's first ledger entry, for rows that no run exported: the canary's, or migrated ones. */
export const entryWithoutExport = (
  slice: string,
  runId: string,
  rows: number,
  { table, modifiedAt, read, readAt, reason }: Origin & { modifiedAt: number },
): PendingLoad['entry'] => ({
  slice,
  runId,
  parent: null,
  action: 'replace',
  rows,
  sliceRows: rows,
  detail: {
    format: 1,
    table,
    version: { createdAt: 0, modifiedAt, rows, bytes: 0 },
    streaming: false,
    read,
    readAt,
    reason,
    reloads: [],
    marks: { bornAt: 0, firstLoadedAt: readAt, closed: true },
    totals: { loads: 1, bytesBilled: 0 },
  },
});

/** Sinks that hold a slice for each date, in the schema of the fence. */
export function ga4Warehouse(
  database: Database,
  tables: WarehouseTables,
  landedRows: LandedRows,
): SqlWarehouse {
  const { dialect } = database;
  const [databaseName, schema] = tables.fence;

  async function fillSink(connection: Connection, sink: string, loads: readonly PendingLoad[]) {
    const table = dialect.table([databaseName, schema, sink]);
    const replacing = loads.filter(({ entry }) => entry.action === 'replace');
    if (replacing.length > 0) {
      await connection.execute(sql`DELETE FROM ${table} WHERE ${onDatesOf(replacing)}`);
    }
    const filled = loads.filter(({ entry }) => entry.rows > 0);
    if (filled.length === 0) return;

    const runs = valuesClause(filled.map(({ folder, entry, date }) => [folder, entry.runId, date]));
    await connection.execute(sql`INSERT INTO ${table} (${new Sql(columnList(SINK_LAYOUT))})
      SELECT landed.raw, ${dialect.textToVariant(sql`runs.run_id`)}, CAST(runs.slice_date AS DATE), TRUE
      FROM (${landedRows(filled.map(({ folder }) => folder))}) AS landed
      JOIN (${runs}) AS runs (folder, run_id, slice_date) ON landed.folder = runs.folder`);

    // Counted for each run: in a batch's total, one run's surplus could hide another's gap.
    const counts = await connection.query(sql`SELECT
        ${dialect.printJson(sql`"RUN_ID"`)} AS "RUN", COUNT(*) AS "INSERTED"
      FROM ${table} WHERE ${onDatesOf(filled)} GROUP BY 1`);
    const inserted = new Map(counts.map((row) => [row.RUN, Number(row.INSERTED)]));
    for (const load of filled)
      ensureAllRows(load, inserted.get(JSON.stringify(load.entry.runId)) ?? 0);
  }

  return new SqlWarehouse(database, tables, {
    async fill(connection, loads) {
      for (const sink of new Set(loads.map((load) => load.sink))) {
        const sinkLoads = loads.filter((load) => load.sink === sink);
        await fillSink(connection, sink, sinkLoads);
      }
    },
  });
}

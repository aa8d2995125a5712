import { statSync } from 'node:fs';
import path from 'node:path';
import type { DuckDBConnection, DuckDBResultReader } from '@duckdb/node-api';
import { tableColumns } from '../../../../model/kinds/history/columns.ts';
import type { HistoryColumn, HistoryType } from '../../../../model/kinds/history/config.ts';
import { eventsPrefix, type History } from '../../../../model/kinds/history/settings.ts';
import { duckdbString, quoteName } from '../../../../model/quoting.ts';
import type { Clock } from '../../../core/clock.ts';
import { MAX_ROW_BYTES } from '../../../history/columns.ts';
import { ensureArchivedRows } from '../../../history/files.ts';
import type {
  DatasetTables,
  PartitionEnds,
  Rebuild,
  TransferStatus,
  Transfers,
} from '../../../history/ports.ts';
import { fileLiteral } from '../duckdb/instance.ts';
import type { WarehouseFile } from '../duckdb/warehouse-file.ts';
import type { FolderArchive } from '../folder-archive.ts';

const TYPES: Record<HistoryType, string> = {
  STRING: 'VARCHAR',
  INTEGER: 'BIGINT',
  FLOAT: 'DOUBLE',
  NUMERIC: 'DECIMAL(38,9)',
  BOOLEAN: 'BOOLEAN',
  TIMESTAMP: 'TIMESTAMP',
  DATE: 'DATE',
  JSON: 'JSON',
};

const DUCKDB_LINE_BYTES = 16 * 1024 ** 2;

/** Allows lines up to BigQuery's limit, but only if needed: DuckDB sizes its buffers by this. */
function lineLimit(files: readonly string[]): number {
  const largest = files.reduce((most, file) => Math.max(most, statSync(file).size), 0);
  return Math.max(DUCKDB_LINE_BYTES, Math.min(largest, MAX_ROW_BYTES));
}

/** Each column's name and DuckDB type, with those that came from a schema. */
async function columnsOf(connection: DuckDBConnection, name: string): Promise<[string, string][]> {
  const rows = (await connection.runAndReadAll(`DESCRIBE ${name}`)).getRows();
  return rows.map(([column, type]) => [String(column), String(type)]);
}

const definitionOf = ({ name, type }: HistoryColumn): string => `${quoteName(name)} ${TYPES[type]}`;

const addColumns = (table: string, columns: readonly HistoryColumn[]): string =>
  columns
    .map((it) => `ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${definitionOf(it)};`)
    .join('');

const beforeMonth = (month: string): string =>
  `"timestamp" < TIMESTAMP ${duckdbString(`${month}-01`)}`;

/**
 * A DuckDB schema that stands in for a BigQuery dataset and its transfers. A transfer records
 * its files in the transaction that loads them.
 */
export class LocalDataset implements DatasetTables, Transfers {
  readonly scheduled = false;
  readonly #settings: History;
  readonly #warehouse: WarehouseFile;
  readonly #archive: FolderArchive;
  readonly #clock: Clock;
  readonly #disabled = new Set<string>();

  constructor(settings: History, warehouse: WarehouseFile, archive: FolderArchive, clock: Clock) {
    this.#settings = settings;
    this.#warehouse = warehouse;
    this.#archive = archive;
    this.#clock = clock;
  }

  #columns(table: string) {
    return this.#settings.topics.filter((topic) => topic.table === table).flatMap(tableColumns);
  }

  /** First creates the table, as Terraform would. Closing the connection rolls back a failure. */
  #inTransaction<T>(
    table: string,
    work: (connection: DuckDBConnection, name: string) => Promise<T>,
  ): Promise<T> {
    const name = quoteName('warehouse', this.#settings.dataset, table);
    const columns = this.#columns(table);
    return this.#warehouse.connect(async (connection) => {
      await connection.run(`BEGIN;
        CREATE TABLE IF NOT EXISTS _firn.transferred (target VARCHAR, file VARCHAR, started_at BIGINT);
        CREATE SCHEMA IF NOT EXISTS ${quoteName(this.#settings.dataset)};
        CREATE TABLE IF NOT EXISTS ${name} (${columns.map(definitionOf).join(', ')});
        ${addColumns(name, columns)}`);
      const result = await work(connection, name);
      await connection.run('COMMIT');
      return result;
    });
  }

  async #load(
    connection: DuckDBConnection,
    name: string,
    files: readonly string[],
  ): Promise<number> {
    if (files.length === 0) return 0;
    const paths = files.map((file) => path.join(this.#archive.root, file));
    // Release 0bc64ca archived integers such as "007", which only a cast from text reads.
    const columns = (await columnsOf(connection, name)).map(
      ([column, type]) =>
        `${duckdbString(column)}: ${duckdbString(type === TYPES.INTEGER ? TYPES.STRING : type)}`,
    );
    const rows = `read_ndjson([${paths.map(fileLiteral).join(', ')}], columns = {${columns.join(', ')}}, hive_partitioning = false, maximum_object_size = ${lineLimit(paths)})`;
    return (await connection.run(`INSERT INTO ${name} BY NAME SELECT * FROM ${rows}`)).rowsChanged;
  }

  async #transferred(connection: DuckDBConnection, name: string) {
    const query = 'SELECT file, started_at FROM _firn.transferred WHERE target = ?';
    const rows = (await connection.runAndReadAll(query, [name])).getRows();
    return {
      files: new Set(rows.map(([file]) => String(file))),
      at: rows.reduce((at, [, time]) => Math.max(at, Number(time)), 0),
    };
  }

  async status(table: string): Promise<TransferStatus> {
    const { files, at } = await this.#inTransaction(table, (connection, name) =>
      this.#transferred(connection, name),
    );
    // With --now the clock may stand still or go back, so the files themselves say what is loaded.
    const all = await this.#archive.list(eventsPrefix(table));
    const loadedAt = all
      .filter(({ name }) => files.has(name))
      .reduce((time, { createdAt }) => Math.max(time, createdAt + 1), at);
    const succeededAt = all
      .filter(({ name }) => !files.has(name))
      .reduce((time, { createdAt }) => Math.min(time, createdAt), loadedAt);
    return { enabled: !this.#disabled.has(table), running: false, succeededAt, failure: undefined };
  }

  async start(table: string): Promise<void> {
    const all = await this.#archive.list(eventsPrefix(table));
    const startedAt = all.reduce(
      (time, { createdAt }) => Math.max(time, createdAt + 1),
      this.#clock.now(),
    );
    await this.#inTransaction(table, async (connection, name) => {
      const { files } = await this.#transferred(connection, name);
      const fresh = all.map((file) => file.name).filter((file) => !files.has(file));
      await this.#load(connection, name, fresh);
      const record = 'INSERT INTO _firn.transferred VALUES (?, ?, ?)';
      for (const file of fresh) await connection.run(record, [name, file, BigInt(startedAt)]);
    });
  }

  async setEnabled(table: string, enabled: boolean): Promise<void> {
    if (enabled) this.#disabled.delete(table);
    else this.#disabled.add(table);
  }

  async rebuild({ table, files, firstMonth, rows }: Rebuild): Promise<boolean> {
    const archived = new Set((await this.#archive.list(eventsPrefix(table))).map((it) => it.name));
    return this.#inTransaction(table, async (connection, name) => {
      await connection.run(`DELETE FROM ${name}`);
      // A lost file is made again under its name, and must then be loaded.
      const forget = 'DELETE FROM _firn.transferred WHERE target = ? AND file = ?';
      for (const file of (await this.#transferred(connection, name)).files) {
        if (!archived.has(file)) await connection.run(forget, [name, file]);
      }
      let loaded = await this.#load(connection, name, files);
      if (firstMonth) {
        const expired = await connection.run(
          `DELETE FROM ${name} WHERE ${beforeMonth(firstMonth)}`,
        );
        loaded -= expired.rowsChanged;
      }
      ensureArchivedRows(table, loaded, rows);
      return true;
    });
  }

  /** A local rebuild is one transaction, so none is ever left to abandon. */
  async abandon(): Promise<boolean> {
    return true;
  }

  #query(table: string, query: (name: string) => string): Promise<DuckDBResultReader> {
    return this.#inTransaction(table, (connection, name) => connection.runAndReadAll(query(name)));
  }

  async rowCount(table: string): Promise<number> {
    return Number((await this.#query(table, (name) => `SELECT count(*) FROM ${name}`)).value(0, 0));
  }

  async ends(table: string): Promise<PartitionEnds> {
    const query = (name: string) =>
      `SELECT kafka_partition, max(kafka_offset) + 1 FROM ${name} WHERE kafka_partition IS NOT NULL GROUP BY 1`;
    const rows = (await this.#query(table, query)).getRows();
    return Object.fromEntries(rows.map(([partition, end]) => [partition, Number(end)]));
  }

  async countBefore(table: string, month: string): Promise<number> {
    const query = (name: string) => `SELECT count(*) FROM ${name} WHERE ${beforeMonth(month)}`;
    return Number((await this.#query(table, query)).value(0, 0));
  }

  async deleteBefore(table: string, month: string): Promise<void> {
    await this.#query(table, (name) => `DELETE FROM ${name} WHERE ${beforeMonth(month)}`);
  }

  async checksum(table: string, first?: string): Promise<{ rows: number; offsets: bigint }> {
    const isKept = first ? `(${beforeMonth(first)}) IS NOT TRUE` : 'TRUE';
    const query = (name: string) =>
      `SELECT count(*), coalesce(sum(kafka_offset), 0) FROM ${name} WHERE ${isKept}`;
    const result = await this.#query(table, query);
    return { rows: Number(result.value(0, 0)), offsets: BigInt(String(result.value(1, 0))) };
  }

  async addColumns(table: string, columns: readonly HistoryColumn[]): Promise<void> {
    await this.#query(table, (name) => addColumns(name, columns));
  }

  async columns(table: string): Promise<Record<string, string>> {
    const toBigQuery = new Map(Object.entries(TYPES).map(([name, duckDb]) => [duckDb, name]));
    const rows = await this.#inTransaction(table, columnsOf);
    return Object.fromEntries(rows.map(([column, type]) => [column, toBigQuery.get(type) ?? type]));
  }
}

import type { DuckDBInstance, DuckDBResultReader } from '@duckdb/node-api';
import { quoteName } from '../../../../model/quoting.ts';
import { digestOf } from '../../../core/digest.ts';
import { FirnError, messageOf } from '../../../core/errors.ts';
import type { JsonRow } from '../../../core/json.ts';
import {
  CHECKSUM_MODULUS,
  type Field,
  hasInteger,
  type SourceTable,
} from '../../../ports/source.ts';
import { fileLiteral, openDuckDb, readParquet, withConnection } from '../duckdb/instance.ts';
import { explainFullDisk } from '../file-errors.ts';
import { parseJson } from './json-text.ts';
import { readLines } from './lines.ts';
import { fieldOfType } from './shapes.ts';
import { isParquet, type TableFile, type TableFiles } from './table-files.ts';

const rowsAsJson = (file: string): string =>
  `SELECT to_json(firn_row) AS raw FROM ${readParquet([file])} AS firn_row`;

/** Reads source files without the warehouse. */
export class FileReader {
  readonly #counts = new Map<string, number>();
  #instance: Promise<DuckDBInstance> | undefined;

  #unreadable(file: string, error: unknown): FirnError {
    // After some errors DuckDB refuses all further work.
    this.#instance = undefined;
    const explained = explainFullDisk(error, file);
    if (explained instanceof FirnError) return explained;
    const [cause] = messageOf(error).split('\n');
    const message = `${file} is not a readable Parquet file: ${cause}`;
    return new FirnError('bad-data', message, 'copy or export the file again');
  }

  /** Runs a statement that concerns one Parquet file. */
  async query(file: string, statement: string): Promise<DuckDBResultReader> {
    this.#instance ??= openDuckDb();
    const result = withConnection(await this.#instance, (it) => it.runAndReadAll(statement));
    return result.catch((error) => Promise.reject(this.#unreadable(file, error)));
  }

  async #count(file: string): Promise<number> {
    if (isParquet(file)) {
      const query = `SELECT num_rows FROM parquet_file_metadata(${fileLiteral(file)})`;
      return Number((await this.query(file, query)).value(0, 0));
    }
    let rows = 0;
    for await (const _ of readLines(file)) rows++;
    return rows;
  }

  async countRows(files: readonly TableFile[]): Promise<number> {
    let total = 0;
    for (const file of files) {
      const key = JSON.stringify(file);
      const rows = this.#counts.get(key) ?? (await this.#count(file.path));
      this.#counts.set(key, rows);
      total += rows;
    }
    return total;
  }

  async describe(tables: TableFiles, name: string): Promise<SourceTable | undefined> {
    const found = tables.find(name);
    if (!found) return undefined;
    const { files, createdAt, modifiedAt } = found;
    const rows = await this.countRows(files);
    const bytes = files.reduce((total, file) => total + file.bytes, 0);
    // A file that is there has been committed, so there is no lag to wait out.
    return {
      name,
      version: { createdAt, modifiedAt, rows, bytes },
      streaming: false,
      readableUntil: modifiedAt + 1,
    };
  }

  #header(file: string): Promise<DuckDBResultReader> {
    return this.query(file, `SELECT * FROM ${readParquet([file])} LIMIT 0`);
  }

  /** Undefined if the files differ, or have a column that would hide DuckDB's own `file_index`. */
  async commonSchema(files: readonly string[]): Promise<string | undefined> {
    const schemas = new Set<string>();
    for (const file of files) {
      const header = await this.#header(file);
      if (header.columnNames().some((name) => name.toLowerCase() === 'file_index'))
        return undefined;
      schemas.add(digestOf([header.columnNames(), header.columnTypes().map(String)]));
    }
    return schemas.size === 1 ? [...schemas][0] : undefined;
  }

  async fields(file: string): Promise<Field[]> {
    const result = await this.#header(file);
    return result.columnNames().map((name, at) => fieldOfType(name, result.columnType(at)));
  }

  /** As `fields`, but marks decimals of over 38 digits as unsupported: DuckDB would round them. */
  async exactFields(file: string): Promise<Field[]> {
    const query = `SELECT name, precision FROM parquet_schema(${fileLiteral(file)}) WHERE precision > 38`;
    const wide = new Map(
      (await this.query(file, query)).getRows().map(([name, digits]) => [name, digits]),
    );
    const marked = (field: Field): Field => {
      const digits = field.type === 'FLOAT' && wide.get(field.repeated ? 'element' : field.name);
      return digits
        ? { ...field, type: `DECIMAL(${digits}) in Parquet` }
        : { ...field, fields: field.fields.map(marked) };
    };
    return (await this.fields(file)).map(marked);
  }

  async checksum(file: string, field: readonly string[]): Promise<bigint> {
    if (!hasInteger(await this.fields(file), field)) return 0n;
    const query = `SELECT coalesce(sum(${quoteName(...field)} % ${CHECKSUM_MODULUS}), 0) FROM ${readParquet([file])}`;
    return BigInt(String((await this.query(file, query)).value(0, 0)));
  }

  async *readRows(file: string): AsyncGenerator<JsonRow> {
    this.#instance ??= openDuckDb();
    const connection = await (await this.#instance).connect();
    try {
      for await (const rows of (await connection.stream(rowsAsJson(file))).yieldRows()) {
        for (const [raw] of rows) yield parseJson(String(raw)) as JsonRow;
      }
    } catch (error) {
      throw this.#unreadable(file, error);
    } finally {
      connection.closeSync();
    }
  }

  /** Reads every row, and so throws if a Parquet file has a valid footer but damaged pages. */
  async readThrough(file: string): Promise<void> {
    await this.query(file, `SELECT max(length(raw)) FROM (${rowsAsJson(file)})`);
  }
}

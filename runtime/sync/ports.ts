import type { Checklist } from '../core/checklist.ts';
import type { Field, SourceTable } from '../ports/source.ts';
import type { Database, Row } from '../ports/sql.ts';
import type { StagedPorts } from '../staged/ports.ts';
import type { SyncColumn } from './columns.ts';

export interface SourceObject extends SourceTable {
  /** Only a `table` says in its metadata when its rows have changed. */
  readonly kind: 'table' | 'view' | 'legacy view' | 'external table' | 'Drive table';
}

export interface TableSize {
  readonly rows: number;
  readonly bytes: number;
}

/** How the source's engine spells the parts of a flattening query. */
export interface QueryDialect {
  name(name: string): string;
  /** A string literal of a GoogleSQL filter. */
  literal(text: string): string;
  /** Keeps a row whose array is empty. */
  unnest(array: string, alias: string): string;
  /** The sum of `value`, in which `alias` is an element of the array. Null if that is empty. */
  sumOver(array: string, alias: string, value: string): string;
  /** The value as it travels: an integer, a boolean, or text that gives it back exactly. */
  encode(value: string, column: SyncColumn): string;
}

/** A query, given the name of what it reads. */
export type Query = (from: string) => string;

/** Undefined while the job runs. */
export type JobResult = { readonly bytesBilled: number } | undefined;

/** Undefined while the job runs. */
export type CountResult = { readonly rows: number; readonly bytesBilled: number } | undefined;

/**
 * One source object, and the dataset for temporary tables beside it. `copy` names a temporary
 * table to read in the object's place. A job starts once for its id, and throws if it has failed.
 */
export interface SyncSource {
  readonly dialect: QueryDialect;
  describe(): Promise<SourceObject | undefined>;
  /** As a query would find them now. A Legacy SQL view has only those that it was made with. */
  fields(copy?: string): Promise<Field[]>;
  /** Copies a Legacy SQL view, nested as it is, to where GoogleSQL can read it. */
  materialise(jobId: string, into: string): Promise<JobResult>;
  /** For a query whose one value is `counted`. */
  count(jobId: string, query: Query, copy?: string): Promise<CountResult>;
  select(jobId: string, query: Query, into: string, copy?: string): Promise<JobResult>;
  extract(jobId: string, temporary: string, folder: string): Promise<JobResult>;
  measure(temporary: string): Promise<TableSize>;
  temporaries(): Promise<string[]>;
  /** A missing table is no error. */
  drop(temporary: string): Promise<void>;
  /** Checks a query and runs nothing. Without one, the copying of a Legacy SQL view. */
  dryRun(query?: Query): Promise<{ bytes: number }>;
  /** For a query with one row. */
  queryOneRow(query: Query, copy?: string): Promise<Row>;
}

/** How the warehouse holds a column. */
export interface SinkDialect {
  columnName(name: string): string;
  /** As DESCRIBE TABLE gives it, but for a collation, and a length that is the type's default. */
  type(column: SyncColumn): string;
  /** As CREATE TABLE takes it. */
  declaredType(column: SyncColumn): string;
  /** A landed row in the form that `arrived` reads these keys from. */
  parseRow(raw: string, keys: readonly string[]): string;
  /** The value that travelled under `key` in the parsed row `raw`. */
  decode(raw: string, key: string, column: SyncColumn): string;
  /** Statements that let readers see a table. */
  share(table: string): string[];
}

export interface SyncPorts extends Omit<StagedPorts, 'source'> {
  readonly source: SyncSource;
  readonly sinkDialect: SinkDialect;
  readonly database: Database;
  /** The checks of `firn doctor` that only this environment has. */
  readonly checkEnvironment: (checks: Checklist) => Promise<void>;
}

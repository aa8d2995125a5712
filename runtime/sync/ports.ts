import type { Checklist } from '../core/checklist.ts';
import type { Field, SourceTable } from '../ports/source.ts';
import type { Database, Row } from '../ports/sql.ts';
import type { StagedPorts } from '../staged/ports.ts';
import type { Column } from './columns.ts';

export interface SourceObject extends SourceTable {
  /** Only a `table` says in its metadata when its rows have changed. */
  readonly kind: 'table' | 'view' | 'legacy view' | 'external table' | 'Drive table';
}

export interface Size {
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
  travelling(value: string, column: Column): string;
}

/** A query, given the name of what it reads. */
export type Query = (from: string) => string;

/** Undefined while the job runs. */
export type Progress = { readonly bytesBilled: number } | undefined;

/** Undefined while the job runs. */
export type Counted = { readonly rows: number; readonly bytesBilled: number } | undefined;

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
  materialise(jobId: string, into: string): Promise<Progress>;
  /** For a query whose one value is `counted`. */
  count(jobId: string, query: Query, copy?: string): Promise<Counted>;
  select(jobId: string, query: Query, into: string, copy?: string): Promise<Progress>;
  extract(jobId: string, temporary: string, folder: string): Promise<Progress>;
  measure(temporary: string): Promise<Size>;
  temporaries(): Promise<string[]>;
  /** A missing table is no error. */
  drop(temporary: string): Promise<void>;
  /** Checks a query and runs nothing. Without one, the copying of a Legacy SQL view. */
  dryRun(query?: Query): Promise<{ bytes: number }>;
  /** For a query with one row. */
  ask(query: Query, copy?: string): Promise<Row>;
}

/** How the warehouse holds a column. */
export interface SinkDialect {
  columnName(name: string): string;
  /** As DESCRIBE TABLE gives it, but for a collation, and a length that is the type's default. */
  type(column: Column): string;
  /** As CREATE TABLE takes it. */
  declaredType(column: Column): string;
  /** A landed row in the form that `arrived` reads these keys from. */
  parsed(raw: string, keys: readonly string[]): string;
  /** The value that travelled under `key` in the parsed row `raw`. */
  arrived(raw: string, key: string, column: Column): string;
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

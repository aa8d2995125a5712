import { z } from 'zod';

export const versionSchema = z.object({
  createdAt: z.number(),
  modifiedAt: z.number(),
  rows: z.number(),
  bytes: z.number(),
});
/** Identifies a table's content, except for the rows in its streaming buffer. */
export type TableVersion = z.output<typeof versionSchema>;

export const versionKey = ({ createdAt, modifiedAt, rows, bytes }: TableVersion): string =>
  [createdAt, modifiedAt, rows, bytes].join('/');

export const sameVersion = (a: TableVersion, b: TableVersion): boolean =>
  versionKey(a) === versionKey(b);

export interface ListedTable {
  readonly name: string;
  readonly createdAt: number;
}

export interface SourceTable {
  readonly name: string;
  readonly version: TableVersion;
  /** Whether it has a streaming buffer. */
  readonly streaming: boolean;
  /** No more rows are expected with a commit time before this. */
  readonly readableUntil: number;
}

export const readSchema = z.discriminatedUnion('by', [
  /** The whole table, free of charge, without its streaming buffer. */
  z.object({ by: z.literal('extract') }),
  /** The whole table, by a billed query. */
  z.object({ by: z.literal('query') }),
  /** The rows committed from `from` (or ever, if null) up to but not including `until`. */
  z.object({ by: z.literal('appends'), from: z.number().nullable(), until: z.number() }),
]);
export type ReadMethod = z.output<typeof readSchema>;

export interface Field {
  readonly name: string;
  /** BigQuery's name for it, such as INTEGER or RECORD. */
  readonly type: string;
  readonly repeated: boolean;
  readonly fields: readonly Field[];
  /** The precision and scale of a decimal type, if it declares them. */
  readonly digits?: { readonly precision: number; readonly scale: number };
}

/** A field as BigQuery's API and `bq show` write it. */
interface DeclaredField {
  readonly name?: string;
  readonly type?: string;
  readonly mode?: string;
  readonly precision?: string;
  readonly scale?: string;
  readonly fields?: readonly DeclaredField[];
}

/** The API takes two names for these types, and may give back either. */
const STANDARD_TYPES: Readonly<Record<string, string>> = {
  INT64: 'INTEGER',
  FLOAT64: 'FLOAT',
  BOOL: 'BOOLEAN',
  STRUCT: 'RECORD',
};

export const fieldsOf = (fields: readonly DeclaredField[] = []): Field[] =>
  fields.map(({ name = '', type = '', mode, precision, scale = 0, fields: inner }) => ({
    name,
    type: STANDARD_TYPES[type] ?? type,
    repeated: mode === 'REPEATED',
    fields: fieldsOf(inner),
    ...(precision && { digits: { precision: Number(precision), scale: Number(scale) } }),
  }));

export function hasInteger(fields: readonly Field[], [name, ...rest]: readonly string[]): boolean {
  const field = fields.find((it) => it.name === name && !it.repeated);
  return rest.length > 0 ? hasInteger(field?.fields ?? [], rest) : field?.type === 'INTEGER';
}

/** Keeps a sum of microsecond timestamps within 64 bits. */
export const CHECKSUM_MODULUS = 1_000_000_007;

export interface Checksum {
  readonly rows: number;
  /** The sum of an integer field's values, each modulo CHECKSUM_MODULUS. */
  readonly sum: string;
}

export interface ExportJob {
  readonly id: string;
  readonly table: string;
  readonly read: ReadMethod;
  /** Where the files go under the pipeline's staging prefix, with no slash at either end. */
  readonly folder: string;
  /** The run's `marks.own`: data that only the pipeline's kind reads. */
  readonly own?: unknown;
}

export type JobState =
  | { readonly done: false }
  /** Only a query counts its rows. */
  | { readonly done: true; readonly rows?: number; readonly bytesBilled: number };

/** What a staged load needs from its source. A job that has failed throws its error. */
export interface Exporter {
  describe(table: string): Promise<SourceTable | undefined>;
  /** Starts the job, unless one with its id exists. */
  startExport(job: ExportJob): Promise<JobState>;
  pollExport(job: ExportJob): Promise<JobState>;
}

/** One BigQuery dataset. */
export interface SourceDataset extends Exporter {
  listTables(): Promise<ListedTable[]>;
  /** The schema of the rows that `read` would export. Empty if the table is gone. */
  fields(table: string, read?: ReadMethod): Promise<Field[]>;
  /** Covers the rows committed before `until`, or all rows. Without the field, the sum is 0. */
  checksum(table: string, field: readonly string[], until?: number): Promise<Checksum>;
  /** Counts the rows committed before `until`, including those in the streaming buffer. */
  countUntil(table: string, until: number): Promise<{ rows: number; bytesBilled: number }>;
}

import type { StagedLoadNames } from './names.ts';
import { quoteName } from './quoting.ts';

/** Spelled as Snowflake describes them; any other spelling is a diff in every Terraform plan. */
export const COLUMN_TYPES = {
  text: 'VARCHAR(16777216)',
  integer: 'NUMBER(38,0)',
  boolean: 'BOOLEAN',
  date: 'DATE',
  timestamp: 'TIMESTAMP_NTZ(9)',
  variant: 'VARIANT',
} as const;
export type ColumnType = keyof typeof COLUMN_TYPES;
export type Layout = Readonly<Record<string, ColumnType>>;

// Terraform drops a column that leaves a layout, so these are fixed for good.

export const SINK_LAYOUT: Layout = {
  RAW: 'variant',
  RUN_ID: 'variant',
  SOURCE_TABLE_DATE: 'date',
  INGESTION_COMPLETE: 'boolean',
};

export const LEDGER_LAYOUT: Layout = {
  TURN: 'integer',
  SLICE: 'text',
  RUN_ID: 'text',
  PARENT_RUN_ID: 'text',
  ACTION: 'text',
  ROWS_LOADED: 'integer',
  SLICE_ROWS: 'integer',
  PUBLISHED_AT: 'timestamp',
  DETAIL: 'variant',
};

export const FENCE_LAYOUT: Layout = { TURN: 'integer' };

export const LANDING_LAYOUT: Layout = { RAW: 'variant', FILE_NAME: 'text', FILE_ROW: 'integer' };

export const columnList = (layout: Layout): string =>
  Object.keys(layout)
    .map((column) => quoteName(column))
    .join(', ');

export function createTable(
  table: string,
  layout: Layout,
  types: Record<ColumnType, string>,
): string {
  const columns = Object.entries(layout).map(([name, type]) => `${quoteName(name)} ${types[type]}`);
  return `CREATE TABLE IF NOT EXISTS ${table} (${columns.join(', ')})`;
}

export const seedFence = (fence: string): string =>
  `INSERT INTO ${fence} ("TURN") SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM ${fence})`;

export interface CopySettings extends Pick<StagedLoadNames, 'landing' | 'stage'> {
  readonly excludeNulls: boolean;
}

/** The vectorized scanner keeps null fields, and the older one leaves them out. */
const scannerOptions = (excludeNulls: boolean): string =>
  excludeNulls
    ? 'USE_VECTORIZED_SCANNER = FALSE USE_LOGICAL_TYPE = TRUE'
    : 'USE_VECTORIZED_SCANNER = TRUE';

/**
 * The COPY that the pipe and the runtime share; `files` is the runtime's FILES clause.
 * Changing one character of the pipe's form replaces every user's pipe.
 */
export const copyIntoLanding = (
  { landing, stage, excludeNulls }: CopySettings,
  files = '',
): string =>
  [
    `COPY INTO ${quoteName(...landing)} (${columnList(LANDING_LAYOUT)})`,
    `FROM (SELECT $1, METADATA$FILENAME, METADATA$FILE_ROW_NUMBER FROM @${quoteName(...stage)})`,
    files,
    `FILE_FORMAT = (TYPE = PARQUET ${scannerOptions(excludeNulls)})`,
  ]
    .filter(Boolean)
    .join(' ');

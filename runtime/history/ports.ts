import type { HistoryColumn } from '../../model/kinds/history/config.ts';
import type { WorkerPorts } from '../core/lease.ts';
import type { Archive } from '../ports/archive.ts';
import type { SchemaRegistry } from '../ports/schema-registry.ts';
import type { Topics } from '../ports/topics.ts';
import type { ReadHashKey } from '../privacy/hash-key.ts';
import type { ArchivedBatch, Turn } from './turn.ts';

export interface TransferStatus {
  readonly enabled: boolean;
  readonly running: boolean;
  /** The start of the last run that succeeded. It has loaded every file created before. */
  readonly succeededAt: number | undefined;
  /** Why the last run that ended failed, if it did. */
  readonly failure: { readonly at: number; readonly message: string } | undefined;
}

/** BigQuery Data Transfer, which appends a table's new files to it. */
export interface Transfers {
  /** False where a transfer runs only when it is started. */
  readonly scheduled: boolean;
  status(table: string): Promise<TransferStatus>;
  start(table: string): Promise<void>;
  setEnabled(table: string, enabled: boolean): Promise<void>;
}

/** By partition, the offset after the highest. */
export type PartitionEnds = Readonly<Record<string, number>>;

/** Replaces a table's rows by those of `files`. */
export interface Rebuild {
  readonly table: string;
  readonly id: string;
  readonly files: readonly string[];
  /** The rows of earlier months are left out, and not counted in `rows`. Default: none is. */
  readonly firstMonth?: string;
  readonly rows: number;
}

export interface DatasetTables {
  /**
   * Takes a step towards replacing the rows, all at once, and says whether that is done. The swap
   * happens at most once for an `id`, and only if the files have `rows` rows. After an error it may
   * still happen, until `abandon` has returned true.
   */
  rebuild(rebuild: Rebuild): Promise<boolean>;
  /** Forbids the swap of `id` unless it has begun. False while it is still under way. */
  abandon(table: string, id: string): Promise<boolean>;
  /** Reads the count from the table's metadata, which is free. */
  rowCount(table: string): Promise<number>;
  ends(table: string): Promise<PartitionEnds>;
  /** The rows, and the sum of their offsets, but for those before the month `first`. */
  checksum(table: string, first?: string): Promise<{ rows: number; offsets: bigint }>;
  /** Counts the rows before a month, such as `2026-03`. */
  countBefore(table: string, month: string): Promise<number>;
  deleteBefore(table: string, month: string): Promise<void>;
  /** Each column's type. */
  columns(table: string): Promise<Record<string, string>>;
  /** Adds those that the table lacks, and keeps all others as they are. */
  addColumns(table: string, columns: readonly HistoryColumn[]): Promise<void>;
  /** The table's customer-managed key, if it has one. Absent where there are no keys, as in a folder. */
  keyOf?(table: string): Promise<string | undefined>;
}

export interface HistoryArchive extends Archive {
  /** Does nothing if the file is gone. Outside `backfills/`, only `archiveRetention` brings the right. */
  delete(name: string): Promise<void>;
}

export interface HistoryPorts extends WorkerPorts {
  readonly topics: Topics;
  readonly archive: HistoryArchive;
  readonly transfers: Transfers;
  readonly tables: DatasetTables;
  readonly hashKey: ReadHashKey;
  /** Absent if the config names none. */
  readonly registry?: SchemaRegistry | undefined;
  /** Has another instance of the function take a turn. Absent outside the deployed function. */
  readonly shareTurn?: ((turn: Turn) => Promise<ArchivedBatch[]>) | undefined;
}

import type { Volume } from '../../model/cost/usage.ts';
import type { Erasure } from './erasure.ts';
import type { Fault } from './errors.ts';

/** What only some kinds of pipeline can do. */
export interface Capabilities {
  /** Records a request, which the next run carries out. */
  reload(options: ReloadOptions): Promise<ReloadReport>;
  /** False if the pipeline has no such open request. */
  cancelReload(id: string): Promise<boolean>;
  readonly erasure: Erasure;
  verify(options: VerifyOptions): Promise<Verification>;
  /** The source's size, from calls that cost nothing. Undefined if the source does not report it. */
  volume(): Promise<Volume | undefined>;
  /** Tries the dead letters again, with the config as it is now. */
  replay(): Promise<ReplayReport>;
  /** Takes over from the previous tool. `from` names the schema or table that it loaded. */
  migrate(options: { from: string | undefined; apply: boolean }): Promise<Migration>;
}

export interface ReplayReport {
  replayed: number;
  left: number;
  /** Why the first of those that are left fails now, which may differ from its stored reason. */
  reason?: string;
}

/** The first and the last date. Either end may be open. */
export interface DateRange {
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

export interface ReloadOptions extends DateRange {
  /** Makes asking twice the same as once, on the staged load. Default: a new id. */
  readonly id?: string | undefined;
  readonly type?: string | undefined;
  readonly slices?: string[];
  readonly force: boolean;
}

/** Values that a reload has made null, because they do not fit their columns. */
export interface UnfitValues {
  readonly table: string;
  readonly values: number;
  readonly columns: string[];
}

export interface ReloadReport extends ReloadOptions {
  readonly id: string;
  readonly requestedAt: string;
  readonly finishedAt: string | null;
  readonly cancelled?: boolean | undefined;
  readonly reloaded: number;
  readonly held: readonly string[];
  /** Slices whose table the source no longer has; their rows are kept. */
  readonly missing: readonly string[];
  readonly unfit?: readonly UnfitValues[] | undefined;
}

export interface Difference {
  readonly slice: string;
  readonly problem: string;
  readonly sourceRows: number | null;
  readonly sinkRows: number;
  /** Whether the source still has the slice, so that a reload can repair it. */
  readonly repairable: boolean;
  /** Set if retention, and not the source, rules out a reload. */
  readonly expired?: boolean;
}

export interface VerifyOptions extends DateRange {
  readonly repair: boolean;
}

export interface Verification {
  readonly compared: number;
  /** Why nothing was compared, if this kind of pipeline cannot make the comparison. */
  readonly skipped?: string;
  readonly differences: readonly Difference[];
  /** The rows of erased people that the compared slices rightly lack. */
  readonly suppressed?: number;
  /** The events that a filter has left out, and that the tables rightly lack. */
  readonly filtered?: number;
  /** The reload that `repair` requested. */
  readonly repair: ReloadReport | null;
}

export interface MigratedTable {
  readonly table: string;
  /** Why the table could not be read, if it could not. */
  readonly fault?: Fault;
  /** The dates that were copied, or that `apply` would copy. */
  readonly copy: readonly { readonly date: string; readonly rows: number }[];
  /** Dates that the source still has, which Firn loads from there. */
  readonly inSource: number;
  readonly incomplete: readonly string[];
  /** Dates that both tables have, with different counts. */
  readonly differing: readonly {
    readonly date: string;
    readonly theirs: number;
    readonly ours: number;
  }[];
}

export interface MigrationStep {
  readonly difference: string;
  readonly sql: readonly string[];
  /** Only the table's owner can run it, so `apply` does not. */
  readonly forOwner?: boolean;
}

export interface Migration {
  readonly applied: boolean;
  readonly tables: readonly MigratedTable[];
  readonly steps?: readonly MigrationStep[];
}

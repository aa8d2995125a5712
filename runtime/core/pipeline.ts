import type { Volume } from '../../model/cost/usage.ts';
import { UsageError } from '../../model/errors.ts';
import type { PipelineKind } from '../../model/names.ts';
import type { Fault } from './errors.ts';

// What commands get from a pipeline: plain data, with times as ISO text, whatever its kind.

export interface RunOptions {
  /** A scheduled run does only what is due; a manual one checks everything and retries at once. */
  readonly trigger: 'schedule' | 'manual';
  /** No work starts after this time. */
  readonly deadline?: number;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface LoadReport {
  readonly slice: string;
  readonly action: string;
  readonly reason: string;
  readonly rows: number;
  readonly sliceRows: number;
  readonly deadLetters?: number;
  readonly badRows?: number;
}

export interface Problem extends Fault {
  /** Absent when the whole pipeline is affected. */
  readonly slice?: string;
  readonly state: 'failing' | 'held';
  readonly at: string;
  readonly retryAt?: string;
}

export interface ReloadReport {
  readonly id: string;
  readonly type?: string | undefined;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  readonly force: boolean;
  readonly requestedAt: string;
  readonly finishedAt: string | null;
  readonly cancelled?: boolean | undefined;
  readonly reloaded: number;
  readonly held: readonly string[];
  /** Slices whose table the source no longer has; their rows are kept. */
  readonly missing: readonly string[];
}

export interface RunReport {
  /**
   * `unfinished` stopped at its deadline or its share of a quota; `busy` found another worker; `idle` had nothing due;
   * `streaming` found an always-on worker, which leaves a run nothing to do.
   */
  readonly outcome: 'finished' | 'unfinished' | 'failed' | 'busy' | 'paused' | 'idle' | 'streaming';
  readonly loads: readonly LoadReport[];
  /** When work that a quota had no room for is tried again. */
  readonly quotaRetryAt?: string | null;
  /** The requests that this run finished. */
  readonly reloads: readonly ReloadReport[];
  readonly problems: readonly Problem[];
}

export interface SliceStatus {
  readonly date: string;
  readonly state: 'loaded' | 'live' | 'waiting' | 'failing' | 'held';
  readonly rows: number;
  readonly loads: number;
  readonly bytesBilled: number;
  readonly loadedAt: string | null;
}

/** One sink's status. */
export interface StreamStatus {
  readonly name: string;
  readonly sink: string;
  readonly rows: number;
  readonly loaded: number;
  readonly waiting: number;
  readonly newestDate: string | null;
  /** The time up to which the newest slice has the source's rows. */
  readonly freshAt: string | null;
  readonly lagMs: number | null;
  readonly cursor: string | null;
  readonly deadLetters?: number;
  readonly badRows?: number;
  /** Rows that Snowflake took and then skipped. */
  readonly rejected?: number;
  /** Offsets that the source deleted before they were read. */
  readonly lost?: number;
  /** Whether any of the four counts above has risen in the last day. */
  readonly hasRecentUnloaded?: boolean;
  /** Offsets that the topic had at the last run, and that were not read. */
  readonly behind?: number;
  readonly bytesBilled: number;
  readonly slices: readonly SliceStatus[];
}

export interface Status {
  readonly retired?: boolean;
  readonly paused: boolean;
  /** Whether the newest rows are older than the config allows. */
  readonly stale: boolean;
  readonly checkedAt: string | null;
  readonly quotaRetryAt?: string | null;
  /** As of the last load. */
  readonly pipeState: string | null;
  readonly streams: readonly StreamStatus[];
  readonly reloads: readonly ReloadReport[];
  readonly problems: readonly Problem[];
}

export interface ReloadOptions {
  readonly type?: string | undefined;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  readonly slices?: string[];
  readonly force: boolean;
}

export interface Difference {
  readonly slice: string;
  readonly problem: string;
  readonly sourceRows: number | null;
  readonly sinkRows: number;
  /** Whether the source still has the slice, so that a reload can mend it. */
  readonly repairable: boolean;
}

export interface VerifyOptions {
  readonly repair: boolean;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

export interface Verification {
  readonly compared: number;
  /** Why nothing was compared, where the kind is the reason. */
  readonly skipped?: string;
  readonly differences: readonly Difference[];
  /** The reload that `repair` requested. */
  readonly repair: ReloadReport | null;
}

export interface Finding {
  readonly check: string;
  readonly result: 'ok' | 'warning' | 'failed' | 'skipped';
  readonly detail: string;
  readonly remedy?: string;
}

export interface MigratedTable {
  readonly table: string;
  /** Why it could not be read, if so. */
  readonly fault?: Fault;
  /** Copied, or without `apply` to be copied. */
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

export interface Pipeline {
  readonly kind: PipelineKind;
  readonly name: string;
  run(options: RunOptions): Promise<RunReport>;
  /** Reads the state object alone. */
  status(): Promise<Status>;
  /** Records a request, which the next run carries out. */
  reload(options: ReloadOptions): Promise<ReloadReport>;
  /** False if the pipeline has no such open request. */
  cancelReload(id: string): Promise<boolean>;
  setPaused(paused: boolean): Promise<void>;
  verify(options: VerifyOptions): Promise<Verification>;
  doctor(): Promise<Finding[]>;
  /** The source's size, found free of charge. Undefined if it does not tell. */
  volume(): Promise<Volume | undefined>;
  /** Tries the dead letters again, with the config as it is now. */
  replay(): Promise<{ replayed: number; left: number }>;
  /** Takes over from the tool that loaded `from`, a schema or a table. */
  migrate(options: { from: string | undefined; apply: boolean }): Promise<Migration>;
}

/** For a command that makes no sense for a kind. */
export const notOffered = (why: string) => (): Promise<never> =>
  Promise.reject(new UsageError(why));

import type { Retention } from '../../model/privacy/retention.ts';
import type { Capabilities, ReloadReport } from './capabilities.ts';
import type { Finding } from './checklist.ts';
import type { ErasureReceipt } from './erasure.ts';
import type { Fault } from './errors.ts';

// What commands get from a pipeline: plain data, with times as ISO text, whatever its kind.

export interface RunOptions {
  /** A scheduled run does only what is due; a manual one checks everything and retries at once. */
  readonly trigger: 'schedule' | 'manual';
  /** No work starts after this time. */
  readonly deadline?: number;
  readonly onProgress?: (done: number, total: number) => void;
  /** If given, the run leaves here what only follows its loads, and the caller awaits that later. */
  readonly followUps?: Promise<void>[];
}

export interface LoadReport {
  readonly slice: string;
  readonly action: string;
  readonly reason: string;
  readonly rows: number;
  readonly sliceRows: number;
  readonly deadLetters?: number;
  readonly badRows?: number;
  /** Events that a filter has left out. */
  readonly filtered?: number;
  /** Rows of erased people, which were left out. */
  readonly suppressed?: number;
  /** Events that were left out as older than the retention. */
  readonly expired?: number;
}

/** Published rows that retention or a field rule has changed. */
export interface ChangeReport {
  readonly action: 'expire' | 'clean';
  readonly reason: string;
  readonly table: string;
  readonly rows: number;
}

export interface Problem extends Fault {
  /** Absent when the whole pipeline is affected. */
  readonly slice?: string;
  readonly state: 'failing' | 'held';
  readonly at: string;
  readonly retryAt?: string;
}

export interface RunReport {
  /**
   * `unfinished` stopped at its deadline or its share of a quota; `busy` found another worker;
   * `idle` had nothing due; `streaming` found an always-on worker, so a run has nothing to do.
   */
  readonly outcome: 'finished' | 'unfinished' | 'failed' | 'busy' | 'paused' | 'idle' | 'streaming';
  readonly loads: readonly LoadReport[];
  /** When work that a quota had no room for is tried again. */
  readonly quotaRetryAt?: string | null;
  /** The reload requests that this run finished. */
  readonly reloads: readonly ReloadReport[];
  /** The erasures that this run finished, or removed more rows for. */
  readonly erasures?: readonly ErasureReceipt[];
  readonly changes?: readonly ChangeReport[];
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
  /** Events that a filter has left out. */
  readonly filtered?: number;
  /** Values that did not fit a column from a schema, and are only in the payload. */
  readonly unfit?: number;
  readonly bytesBilled: number;
  readonly slices: readonly SliceStatus[];
}

export interface RetentionStatus extends Retention {
  readonly firstKeptDate: string;
  readonly isWaiting: boolean;
  /** When the wait for the first deletion ends. Null until a run has seen the setting. */
  readonly deletesFrom: string | null;
}

export interface Status {
  readonly retired?: boolean;
  readonly paused: boolean;
  /** Whether the newest rows are older than the config allows. */
  readonly stale: boolean;
  readonly checkedAt: string | null;
  /** The version that the runtime last ran as. Null if it has recorded none. */
  readonly runtimeVersion?: string | null;
  readonly quotaRetryAt?: string | null;
  /** The pipe's state at the last load. */
  readonly pipeState: string | null;
  readonly streams: readonly StreamStatus[];
  /** The erasures that are not done yet. */
  readonly erasures?: readonly Pick<ErasureReceipt, 'id' | 'requestedAt'>[];
  readonly retention?: readonly RetentionStatus[];
  readonly reloads: readonly ReloadReport[];
  readonly problems: readonly Problem[];
}

export type DailyTable =
  | { readonly published: true; readonly rows: number; readonly publishedAt: string }
  | { readonly published: false; readonly reason: string };

/** What every kind can do. A command that needs an absent capability says so. */
export interface Pipeline extends Partial<Capabilities> {
  run(options: RunOptions): Promise<RunReport>;
  /** Whether a date's daily table is published. Reads only the state object. */
  dailyTable?(date: string): Promise<DailyTable>;
  /** Takes a log entry of the source as a reason for the next wake-up to check it. */
  hint?(entry: unknown): Promise<void>;
  /** Does the part of a run that another instance of the function has handed over, as JSON. */
  takeTurn?(turn: unknown): Promise<object>;
  /** Reads only the state object. */
  status(): Promise<Status>;
  setPaused(paused: boolean): Promise<void>;
  doctor(): Promise<Finding[]>;
}

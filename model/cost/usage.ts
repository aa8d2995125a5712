import type { ExportType } from '../kinds/ga4/export-types.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS, WAKE_MINUTES } from '../time.ts';

// What the kinds' models of a steady month share. docs/cost.md gives the reasons for the figures.

export const DAYS_A_MONTH = 30;
export const MONTH_SECONDS = (DAYS_A_MONTH * DAY_MS) / SECOND_MS;
export const SMALLEST_QUERY_BYTES = 10 * 1024 ** 2;
/** A row's size as Parquet or in Snowflake, as a share of its size in BigQuery. */
export const COMPRESSED = 0.1;
const STAGED_MONTHS = 0.5;
/** Fifteen seconds of statements, and a minute until the warehouse suspends. */
const RESUME_SECONDS = 75;
const WAREHOUSE_BYTES_A_SECOND = 50e6;
const IDLE_WAKE_SECONDS = 0.3;
export const CHECK_SECONDS = 2;
/** Mostly the wait for the pipe. */
const LOAD_SECONDS = 90;

/** A day's rows, or all of a sync's. */
export interface Volume {
  readonly rows: number;
  readonly bytes: number;
  /** The bytes of a GA4 property's user tables. */
  readonly userBytes?: number;
  /** The exports that a GA4 dataset has no table of. */
  readonly absent?: readonly ExportType[];
}

export interface Usage {
  readonly queriedBytes?: number;
  /** The time that an X-Small warehouse would work. */
  readonly workSeconds?: number;
  readonly resumeSeconds?: number;
  readonly pipedBytes?: number;
  readonly snowflakeBytes?: number;
  readonly bigQueryBytes?: number;
  readonly bucketBytes?: number;
  readonly bucketWrites?: number;
  readonly bucketReads?: number;
  readonly functionSeconds?: number;
  readonly workerSeconds?: number;
  readonly schedulerJobs?: number;
  readonly pubsubBytes?: number;
}

export const timesAMonth = (everyMs: number) => (DAYS_A_MONTH * DAY_MS) / everyMs;

export function stagedUsage(checks: number, loads: number, loadedBytes: number): Usage {
  const wakeUps = timesAMonth(WAKE_MINUTES * MINUTE_MS);
  return {
    workSeconds: loadedBytes / WAREHOUSE_BYTES_A_SECOND,
    resumeSeconds: loads * RESUME_SECONDS,
    pipedBytes: loadedBytes * COMPRESSED,
    bucketBytes: loadedBytes * COMPRESSED * STAGED_MONTHS,
    bucketReads: 2 * wakeUps,
    bucketWrites: 3 * checks + 8 * loads,
    functionSeconds: wakeUps * IDLE_WAKE_SECONDS + checks * CHECK_SECONDS + loads * LOAD_SECONDS,
    schedulerJobs: 1,
  };
}

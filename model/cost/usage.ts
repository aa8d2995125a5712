import type { ExportType } from '../kinds/ga4/export-types.ts';
import type { Ga4Property } from '../kinds/ga4/settings.ts';
import { activeTopics, type History } from '../kinds/history/settings.ts';
import type { Snowplow } from '../kinds/snowplow/settings.ts';
import type { Sync } from '../kinds/sync/settings.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS, WAKE_MINUTES } from '../time.ts';

// What a steady month of each kind of pipeline uses. docs/cost.md gives the reasons for the figures.

const DAYS = 30;
export const MONTH_SECONDS = (DAYS * DAY_MS) / SECOND_MS;
const SMALLEST_QUERY_BYTES = 10 * 1024 ** 2;
/** Of a row's size in BigQuery, what it takes as Parquet or in Snowflake. */
const COMPRESSED = 0.1;
const STAGED_MONTHS = 0.5;
/** Fifteen seconds of statements, and a minute until the warehouse suspends. */
const RESUME_SECONDS = 75;
const WAREHOUSE_BYTES_A_SECOND = 50e6;
const IDLE_WAKE_SECONDS = 0.3;
const CHECK_SECONDS = 2;
/** Mostly the wait for the pipe. */
const LOAD_SECONDS = 90;
const CONSUMER_ROWS_A_SECOND = 15_000;

/** A day's rows, or all of a sync's. */
export interface Volume {
  readonly rows: number;
  readonly bytes: number;
  /** Of a GA4 property's user tables. */
  readonly userBytes?: number;
  /** The exports that a GA4 dataset has no table of. */
  readonly absent?: readonly ExportType[];
}

export interface Usage {
  readonly queriedBytes?: number;
  /** As an X-Small warehouse would take. */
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

const timesAMonth = (everyMs: number) => (DAYS * DAY_MS) / everyMs;

function stagedUsage(checks: number, loads: number, loadedBytes: number): Usage {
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

export function ga4Usage(
  settings: Ga4Property,
  { bytes, userBytes = 0, absent = [] }: Volume,
  intervalMs = settings.interval,
): Usage {
  const has = (type: ExportType) =>
    Number(settings.exports.includes(type) && !absent.includes(type));
  const checks = timesAMonth(intervalMs);
  const copies = settings.reloadPolicy === 'never' ? 1 : 2;
  const whole =
    DAYS * (copies * has('daily') * bytes + userBytes) + (has('fresh_daily') * checks * bytes) / 2;
  const increments =
    Math.max(checks * SMALLEST_QUERY_BYTES, DAYS * bytes) + DAYS * SMALLEST_QUERY_BYTES;
  const loads =
    has('intraday') || has('fresh_daily')
      ? checks
      : Math.min(checks, DAYS * (copies + Number(userBytes > 0)));
  const sinks = has('daily') + has('intraday') + has('fresh_daily');
  return {
    ...stagedUsage(checks, loads, whole + has('intraday') * DAYS * bytes),
    queriedBytes: has('intraday') * increments + (settings.excludeFields.length > 0 ? whole : 0),
    snowflakeBytes: DAYS * (sinks * bytes + userBytes) * COMPRESSED,
  };
}

/** At most: as if every check found a change. */
export function syncUsage(
  settings: Sync,
  { bytes }: Volume,
  intervalMs = settings.interval,
): Usage {
  const checks = timesAMonth(intervalMs);
  return {
    ...stagedUsage(checks, checks, checks * bytes),
    queriedBytes: checks * Math.max(bytes, SMALLEST_QUERY_BYTES),
    snowflakeBytes: bytes * COMPRESSED,
  };
}

export function historyUsage(settings: History, { rows, bytes }: Volume): Usage {
  const wakeUps = timesAMonth(settings.interval);
  return {
    functionSeconds: wakeUps * CHECK_SECONDS + (DAYS * rows) / CONSUMER_ROWS_A_SECOND,
    bucketReads: 2 * wakeUps,
    bucketWrites: wakeUps * (2 + 2 * activeTopics(settings).length),
    bucketBytes: DAYS * bytes,
    bigQueryBytes: DAYS * bytes,
    schedulerJobs: 1,
  };
}

export const snowplowUsage = ({ pubsub }: Snowplow, { bytes }: Volume): Usage => ({
  workerSeconds: MONTH_SECONDS,
  bucketWrites: timesAMonth(30 * SECOND_MS),
  pubsubBytes: pubsub ? DAYS * bytes : 0,
  pipedBytes: DAYS * bytes,
  snowflakeBytes: DAYS * bytes * COMPRESSED,
});

import { type Config, WAREHOUSE_SIZES } from '../config/schema.ts';
import { MONTH_SECONDS, type Usage } from './usage.ts';

const [GB, GIB, TIB] = [1e9, 1024 ** 3, 1024 ** 4];
const HOUR_SECONDS = 3600;

/** A month's cost of some pipelines together, by service. */
export function monthlyCost(
  usages: readonly Usage[],
  { prices, snowflake }: Config,
): Record<string, number> {
  const sum = (meter: keyof Usage) =>
    usages.reduce((total, usage) => total + (usage[meter] ?? 0), 0);
  // Each size costs twice the last, and is twice as fast.
  const size = 2 ** WAREHOUSE_SIZES.indexOf(snowflake?.warehouseSize ?? 'XSMALL');
  // The pipelines share the warehouse, which sleeps only while all of them do.
  const asleep = usages.reduce(
    (chance, { resumeSeconds = 0, workSeconds = 0 }) =>
      chance * Math.max(0, 1 - (resumeSeconds + workSeconds / size) / MONTH_SECONDS),
    1,
  );
  const piped = sum('pipedBytes') / GB;
  return {
    'Snowflake warehouse': (((1 - asleep) * MONTH_SECONDS) / HOUR_SECONDS) * size * prices.credit,
    Snowpipe: piped * prices.snowpipeCredits * prices.credit,
    'Snowflake storage': (sum('snowflakeBytes') / (1000 * GB)) * prices.snowflakeStorage,
    BigQuery:
      (sum('queriedBytes') / TIB) * prices.query +
      (sum('bigQueryBytes') / GIB) * prices.bigQueryStorage,
    'Cloud Run':
      sum('functionSeconds') * prices.functionSecond + sum('workerSeconds') * prices.workerSecond,
    'Cloud Storage':
      (sum('bucketBytes') / GIB) * prices.bucketStorage +
      (sum('bucketWrites') * prices.bucketWrites + sum('bucketReads') * prices.bucketReads) / 1000,
    'Cloud Scheduler': sum('schedulerJobs') * prices.schedulerJob,
    'Pub/Sub': (sum('pubsubBytes') / TIB) * prices.pubsub,
    Egress: piped * prices.egress,
  };
}

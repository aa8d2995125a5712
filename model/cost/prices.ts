import { z } from 'zod';

const NOT_A_PRICE = 'is not a price; write a number such as 6.25, without a currency';
const price = (amount: number, unit: string) =>
  z.number({ error: NOT_A_PRICE }).min(0, NOT_A_PRICE).default(amount).describe(unit);

/** List prices in US dollars for a US region, before free tiers and discounts. */
export const pricesSchema = z.strictObject({
  credit: price(3, 'A Snowflake credit.'),
  snowflakeStorage: price(23, 'A TB for a month.'),
  snowpipeCredits: price(0.0037, 'Credits for a GB, by pipe or by streaming.'),
  egress: price(0, 'A GB from Google to Snowflake. About 0.12 if that is in another cloud.'),
  query: price(6.25, 'A TiB that BigQuery scans.'),
  bigQueryStorage: price(0.02, 'A GiB for a month.'),
  bucketStorage: price(0.02, 'A GiB for a month.'),
  bucketWrites: price(0.005, '1,000 writes or listings.'),
  bucketReads: price(0.0004, '1,000 reads.'),
  functionSecond: price(0.0000265, 'A second of 1 CPU and 1 GiB, billed by request.'),
  workerSecond: price(0.00002, 'The same, always on.'),
  schedulerJob: price(0.1, 'A job for a month.'),
  pubsub: price(40, 'A TiB delivered.'),
});

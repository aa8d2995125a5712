import parseDuration from 'parse-duration';
import { z } from 'zod';
import { kafkaSchema, kafkaTopic } from '../../config/kafka.ts';
import { schemaRegistrySchema } from '../../config/schema-registry.ts';
import * as value from '../../config/values.ts';
import { retentionPeriod } from '../../privacy/retention.ts';
import { HOUR_MS, MINUTE_MS } from '../../time.ts';
import { COLUMN_NAME } from './columns.ts';
import { condition, eventPath, fieldSource, listedField } from './fields.ts';
import { compilePattern, NAMED_FORMATS } from './time-formats.ts';

export const HISTORY_TYPES = [
  'STRING',
  'INTEGER',
  'FLOAT',
  'NUMERIC',
  'BOOLEAN',
  'TIMESTAMP',
  'DATE',
  'JSON',
] as const;
export type HistoryType = (typeof HISTORY_TYPES)[number];

const KEY_FORMATS = ['text', 'json', 'registry', 'integer', 'base64'] as const;

/** More would only make files faster than transfers can take them. */
const MAX_CONSUMERS = 16;

const bigQueryName = value.matching(
  COLUMN_NAME,
  'is not a BigQuery name; use the letters A to Z, digits and underscores, starting with a letter',
);

const NOT_A_FORMAT = `is not a time format; use ${NAMED_FORMATS.join(', ')}, or a pattern such as YYYYMMDD or DD/MM/YYYY HH:mm:ss`;

const timeFormat = z
  .string({ error: NOT_A_FORMAT })
  .refine((format) => NAMED_FORMATS.includes(format) || compilePattern(format), NOT_A_FORMAT)
  .meta({ examples: [...NAMED_FORMATS, 'YYYYMMDD', 'DD/MM/YYYY HH:mm:ss'] });

const column = z
  .strictObject({
    name: bigQueryName,
    type: z.enum(HISTORY_TYPES).default('STRING'),
    from: fieldSource.optional().describe('The part of the message. Default: value.'),
    path: eventPath
      .optional()
      .describe("Where the value is in that part. Default: the column's name, or the whole key."),
    format: timeFormat.optional().describe('The unit or pattern of a TIMESTAMP or DATE.'),
  })
  .refine(({ type, format }) => format === undefined || type === 'TIMESTAMP' || type === 'DATE', {
    path: ['format'],
    error: 'is only for a TIMESTAMP or DATE column; set the type, or remove it',
  });

export const topicSchema = z.strictObject({
  topic: kafkaTopic,
  table: bigQueryName,
  timeField: eventPath.default('timestamp').describe("Where the event's time is."),
  timeFormat: timeFormat.optional().describe("The unit or pattern of the event's time."),
  columns: z.array(column).default([]).describe('Typed columns, beside the standard ones.'),
  columnsFromSchema: value.flag
    .optional()
    .describe("Adds a column for each top-level field of the messages' schemas."),
  keyFormat: z
    .enum(KEY_FORMATS, { error: `is not a key's format; write ${KEY_FORMATS.join(', ')}` })
    .optional()
    .describe('How the key is written. Default: text.'),
  tombstones: z
    .enum(['skip', 'keep'], { error: 'is not a choice; write skip or keep' })
    .optional()
    .describe('keep makes a row with no payload of a message with no value. Default: skip.'),
  envelope: z
    .enum(['debezium'], { error: 'is not an envelope; write debezium, or remove it' })
    .optional()
    .describe('debezium reads paths from the changed row, and adds the column cdc_op.'),
  filter: z.array(condition).optional().describe('Keeps only the events that meet all of these.'),
  excludeFields: z.array(listedField).optional().describe('Fields that are never stored.'),
  hashFields: z.array(listedField).optional().describe('Fields that are stored as keyed hashes.'),
  retired: value.flag.default(false).describe('Stops reading the topic, and keeps its table.'),
});

const NOT_A_SCHEDULE =
  'is not a schedule; write an interval such as 1h, or a Data Transfer schedule such as "every day 09:00"';
const SCHEDULE =
  /^(?:every (?:day|mon|tue|wed|thu|fri|sat|sun)|\d+(?:st|nd|rd|th)\b|first|second|third|fourth|\d+(?:,\d+)* of |every \d+ (?:minutes|hours) (?:from|synchronized))[\w ,:-]*$/i;

/** Reads an interval or a schedule, and gives it in Data Transfer's own wording. */
const transferSchedule = z
  .string({ error: NOT_A_SCHEDULE })
  .trim()
  .transform((text, context) => {
    const amount =
      /^(?:every )?((?:\d+(?:\.\d+)?\s*[a-z]+\s*)+?)(?: from .*| synchronized)?$/i.exec(text)?.[1];
    const everyMs = amount === undefined ? null : parseDuration(amount);
    const inWords = SCHEDULE.test(text);
    if (everyMs !== null && everyMs < 15 * MINUTE_MS && (!inWords || /^every/i.test(text))) {
      context.addIssue({ code: 'custom', message: 'is too short; use 15 minutes or more' });
    } else if (inWords) {
      return text;
    } else if (everyMs !== null) {
      return everyMs % HOUR_MS === 0
        ? `every ${everyMs / HOUR_MS} hours`
        : `every ${Math.round(everyMs / MINUTE_MS)} minutes`;
    } else {
      context.addIssue({ code: 'custom', message: NOT_A_SCHEDULE });
    }
    return z.NEVER;
  });

export const historySchema = z.strictObject({
  name: value.pipelineName,
  dataset: bigQueryName,
  location: value.location
    .optional()
    .describe('Where the dataset and the archive are. Default: google.location.'),
  kafka: kafkaSchema,
  schemaRegistry: schemaRegistrySchema
    .optional()
    .describe('Where the schemas of Avro, Protobuf and JSON Schema messages are.'),
  topics: z.array(topicSchema).min(1, 'is empty; list a topic and its table'),
  interval: value.wakeInterval.prefault('2m').describe('How often the consumer runs.'),
  schedule: value.schedule,
  batchSize: value.wholeNumber('a batch size', 1, 1_000_000).default(50_000),
  consumers: value
    .wholeNumber('a number of consumers', 1, MAX_CONSUMERS)
    .optional()
    .describe("How many functions may share a backlog's partitions. Default: 1."),
  transfer: transferSchedule.prefault('1h').describe('How often BigQuery loads the new files.'),
  maxLag: value.lag.prefault('30m').describe('Alerts when the consumer is this far behind.'),
  retention: retentionPeriod
    .optional()
    .describe("Deletes each month of the tables once all of it is this old, by the events' time."),
  archiveRetention: retentionPeriod
    .optional()
    .describe("Deletes a month's archive files and dead letters once all of it is this old."),
  retired: value.flag.default(false).describe('Stops the consumer, and keeps tables and archive.'),
});
export type HistoryConfig = z.output<typeof historySchema>;
export type HistoryTopic = z.output<typeof topicSchema>;
export type HistoryColumn = z.output<typeof column>;

import type { HistoryType } from '../../../model/kinds/history/config.ts';
import { isRecord } from '../../core/json.ts';
import { type DecimalType, decimalType } from './decimal-json.ts';
import type { Integer } from './scalars.ts';
import { type Digits, dateJson, durationJson, timeJson, timestampJson } from './time-json.ts';

/** A date, time or duration that travels as an integer. */
export interface TimeType {
  readonly type: HistoryType;
  /** The width of that integer. On one of another width the name means nothing. */
  readonly bits: 32 | 64;
  print(value: Integer): string;
}

const DATE: TimeType = { type: 'DATE', bits: 32, print: (days) => dateJson(Number(days)) };

const time = (digits: Digits): TimeType => ({
  type: 'STRING',
  bits: digits === 3 ? 32 : 64,
  print: (value) => timeJson(value, digits),
});

const timestamp = (digits: Digits): TimeType => ({
  type: 'TIMESTAMP',
  bits: 64,
  print: (value) => timestampJson(value, digits, 'Z'),
});

/** A TIMESTAMP column would claim that it is in UTC. */
const localTimestamp = (digits: Digits): TimeType => ({
  type: 'STRING',
  bits: 64,
  print: (value) => timestampJson(value, digits, ''),
});

const duration = (digits: Digits): TimeType => ({
  type: 'STRING',
  bits: 64,
  print: (value) => durationJson(value, digits),
});

/** By Avro's `logicalType`. */
export const AVRO_TIMES: ReadonlyMap<unknown, TimeType> = new Map([
  ['date', DATE],
  ['time-millis', time(3)],
  ['time-micros', time(6)],
  ['timestamp-millis', timestamp(3)],
  ['timestamp-micros', timestamp(6)],
  ['timestamp-nanos', timestamp(9)],
  ['local-timestamp-millis', localTimestamp(3)],
  ['local-timestamp-micros', localTimestamp(6)],
  ['local-timestamp-nanos', localTimestamp(9)],
]);

/** By the name of a Kafka Connect schema. */
export const CONNECT_TIMES: ReadonlyMap<unknown, TimeType> = new Map([
  ['org.apache.kafka.connect.data.Date', DATE],
  ['org.apache.kafka.connect.data.Time', time(3)],
  ['org.apache.kafka.connect.data.Timestamp', timestamp(3)],
  ['io.debezium.time.Date', DATE],
  ['io.debezium.time.Time', time(3)],
  ['io.debezium.time.MicroTime', time(6)],
  ['io.debezium.time.NanoTime', time(9)],
  ['io.debezium.time.Timestamp', localTimestamp(3)],
  ['io.debezium.time.MicroTimestamp', localTimestamp(6)],
  ['io.debezium.time.NanoTimestamp', localTimestamp(9)],
  ['io.debezium.time.MicroDuration', duration(6)],
  ['io.debezium.time.NanoDuration', duration(9)],
]);

export const CONNECT_DECIMAL = 'org.apache.kafka.connect.data.Decimal';
/** A struct of `scale` and `value`. */
export const VARIABLE_DECIMAL = 'io.debezium.data.VariableScaleDecimal';
/** A string in ISO 8601, with an offset. */
export const ZONED_TIMESTAMP = 'io.debezium.time.ZonedTimestamp';

/** Connect's parameters are all strings. */
export const integerParameter = (value: unknown): number | undefined =>
  /^-?\d{1,9}$/.test(String(value)) ? Number(String(value)) : undefined;

/** Undefined if the parameters lack the scale. */
export function connectDecimal(parameters: unknown): DecimalType | undefined {
  if (!isRecord(parameters)) return undefined;
  const scale = integerParameter(parameters.scale);
  const precision = integerParameter(parameters['connect.decimal.precision']);
  return scale === undefined ? undefined : decimalType(precision, scale);
}

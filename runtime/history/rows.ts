import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { parseEvent } from './event-json.ts';
import { abbreviate, InvalidEvent } from './invalid-event.ts';
import { pathReader } from './paths.ts';
import { fromEpochMs, timestampReader } from './times.ts';
import { encoderFor } from './values.ts';

/** BigQuery's limit for a line. Columns may repeat an event's values many times. */
export const MAX_ROW_BYTES = 100_000_000;

/** A number that a double may have rounded. */
const MANY_DIGITS = /[\d.]{17}/;

export interface KafkaEvent {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly time: number;
  readonly value: Uint8Array;
}

/** One line of an archive file, or why the event cannot be one. */
export type ConvertedEvent = { readonly line: string } | { readonly reason: string };

/** Prefixes an invalid event's message with the field that it is about. */
const withField = (field: string, error: unknown): unknown =>
  error instanceof InvalidEvent ? new InvalidEvent(`${field}: ${error.message}`) : error;

/** Prints a column as a comma and a JSON member, or as nothing for a null. */
function columnWriter({ name, type, path = name, format }: HistoryTopic['columns'][number]) {
  const read = pathReader(path);
  const encode = encoderFor(type, { format, key: "the column's format" });
  return (event: unknown): string => {
    const value = read(event);
    try {
      return value === null ? '' : `,"${name}":${encode(value)}`;
    } catch (error) {
      const field = `${abbreviate(value)} at ${path} does not fit the ${type} column ${name}`;
      throw withField(field, error);
    }
  };
}

const mayBeRounded = (value: unknown, json: string): boolean =>
  typeof value === 'number' &&
  (Math.abs(value) > Number.MAX_SAFE_INTEGER || MANY_DIGITS.test(json));

/** One bad line would block every later transfer, so each value is checked here. */
export function eventConverter(settings: HistoryTopic): (event: KafkaEvent) => ConvertedEvent {
  const { timeField, timeFormat, columns } = settings;
  const findTime = pathReader(timeField);
  const readTime = timestampReader({ format: timeFormat, key: 'timeFormat' });
  const writers = columns.map(columnWriter);

  function timestampOf(eventTime: unknown, messageTime: number): string {
    try {
      if (eventTime !== null) return readTime(eventTime);
      if (messageTime >= 0) return fromEpochMs(messageTime);
      throw new InvalidEvent('the message has none either; set timeField');
    } catch (error) {
      throw withField(`no usable time: ${timeField} is ${abbreviate(eventTime)}`, error);
    }
  }

  function lineOf({ topic, partition, offset, time, value }: KafkaEvent): string {
    const { event, payload } = parseEvent(value, writers.length > 0);
    let eventTime = findTime(event);
    if (mayBeRounded(eventTime, payload)) eventTime = findTime(parseEvent(value, true).event);

    let line = `{"timestamp":"${timestampOf(eventTime, time)}","kafka_topic":"${topic}","kafka_partition":${partition},"kafka_offset":${offset}`;
    for (const write of writers) line += write(event);
    line += `,"payload":${payload}}\n`;
    // A character has at most three bytes, so most lines need no count.
    if (line.length * 3 > MAX_ROW_BYTES && Buffer.byteLength(line) > MAX_ROW_BYTES)
      throw new InvalidEvent(`too large: with its columns the row has over ${MAX_ROW_BYTES} bytes`);
    return line;
  }

  return (event) => {
    try {
      return { line: lineOf(event) };
    } catch (error) {
      if (error instanceof InvalidEvent) return { reason: error.message };
      // A limit of the JavaScript engine, which the same event would hit in every run.
      if (error instanceof RangeError) return { reason: `too large to convert: ${error.message}` };
      throw error;
    }
  };
}

/** The config's paths that none of these events has, and that are probably mistyped. */
export function absentPaths(
  { timeField, columns }: HistoryTopic,
  values: readonly Uint8Array[],
): string[] {
  const paths = [timeField, ...columns.map(({ name, path = name }) => path)];
  const readers = paths.map(pathReader);
  const rows = values.flatMap((value) => {
    try {
      const { event } = parseEvent(value, false);
      return [readers.map((read) => read(event))];
    } catch {
      // This is a dead letter, which the doctor counts separately.
      return [];
    }
  });
  return paths.filter((_, at) => rows.length > 0 && rows.every((row) => row[at] === null));
}

import { declaredColumns } from '../../model/kinds/history/columns.ts';
import type { HistoryColumn, HistoryTopic } from '../../model/kinds/history/config.ts';
import { hasFieldLists } from '../../model/kinds/history/fields.ts';
import type { HashKey } from '../privacy/hash-key.ts';
import {
  type ColumnWriter,
  columnWriter,
  isTooLong,
  lineEnd,
  MAX_ROW_BYTES,
  schemaColumnWriter,
} from './columns.ts';
import { type DeadLetter, deadLetterWriter } from './dead-letters.ts';
import { timestampWriter } from './event-time.ts';
import { InvalidEvent } from './invalid-event.ts';
import type { EventParts, KafkaEvent } from './messages/event.ts';
import { MessageReader, NotLoaded } from './messages/reader.ts';
import type { SchemaColumns } from './schema-columns.ts';
import type { SchemaDecoders } from './schemas/decoders.ts';
import { eventShaper } from './shaping/field-lists.ts';
import { filterOn } from './shaping/filter.ts';

/** What a topic's config may need from outside. */
export interface ConverterContext {
  readonly decoders?: SchemaDecoders | undefined;
  readonly hashKey?: HashKey | undefined;
  readonly schemaColumns?: SchemaColumns | undefined;
}

export interface Row {
  /** One line of an archive file. */
  readonly line: string;
  /** How many columns from a schema are null because their value did not fit. */
  readonly unfit: number;
}

type Skipped = { readonly skipped: 'tombstones' | 'filtered' };
export type ConvertedEvent = Row | DeadLetter | Skipped;

/** Gives a promise only for an event that has to wait for a schema or a column. */
export type EventConverter = (event: KafkaEvent) => ConvertedEvent | Promise<ConvertedEvent>;

const FILTERED: Skipped = { skipped: 'filtered' };

/** Reads an event's parts. Undefined if the filter leaves it out. */
export type PartsReader = (
  event: KafkaEvent,
  options: { isFiltered: boolean },
) => EventParts | undefined;

export function partsReader(
  settings: HistoryTopic,
  { decoders, schemaColumns }: ConverterContext,
): PartsReader {
  const reader = new MessageReader(settings, decoders);
  const headersPass = filterOn(settings, 'header');
  const keyPasses = filterOn(settings, 'key');
  const valuePasses = filterOn(settings, 'value', 'envelope');
  const isExact =
    declaredColumns(settings).length > 0 ||
    hasFieldLists(settings) ||
    settings.filter !== undefined ||
    schemaColumns !== undefined;

  // A part is read only once those before it have passed, so a filter can skip what Firn cannot read.
  return (event, { isFiltered }) => {
    const parts: EventParts = {
      value: null,
      payload: null,
      key: null,
      headers: reader.headers(event),
      zeroIsUnset: undefined,
    };
    if (isFiltered && !headersPass(parts)) return undefined;
    parts.key = reader.key(event);
    if (isFiltered && !keyPasses(parts)) return undefined;
    if (event.value === null) return parts;
    const {
      event: value,
      payload,
      fields,
      zeroIsUnset,
    } = reader.value(event.value, event, isExact);
    parts.value = value;
    parts.payload = payload;
    parts.zeroIsUnset = zeroIsUnset;
    if (isFiltered && !valuePasses(parts)) return undefined;
    if (schemaColumns && !schemaColumns.covers(fields))
      throw new NotLoaded(() => schemaColumns.add(fields));
    return parts;
  };
}

/** One bad line would block every later transfer, so each value is checked here. */
function rowWriter(settings: HistoryTopic, { schemaColumns }: ConverterContext) {
  const timestampOf = timestampWriter(settings);
  const writers = declaredColumns(settings).map((column) => columnWriter(settings, column));
  let fromSchema: { columns?: readonly HistoryColumn[]; writers: ColumnWriter[] } = { writers: [] };

  return ({ topic, partition, offset, time }: KafkaEvent, parts: EventParts): Row => {
    let line = `{"timestamp":"${timestampOf(parts, time)}","kafka_topic":"${topic}","kafka_partition":${partition},"kafka_offset":${offset}`;
    for (const write of writers) line += write(parts);
    const columns = schemaColumns?.columns;
    if (columns && columns !== fromSchema.columns)
      fromSchema = {
        columns,
        writers: columns.map((column) => schemaColumnWriter(settings, column)),
      };
    let unfit = 0;
    for (const write of fromSchema.writers) {
      try {
        line += write(parts);
      } catch (error) {
        // A schema has changed the field's type, which no config could mend. The payload has the value.
        if (!(error instanceof InvalidEvent)) throw error;
        unfit++;
      }
    }
    line += lineEnd(parts);
    if (isTooLong(line))
      throw new InvalidEvent(`too large: with its columns the row has over ${MAX_ROW_BYTES} bytes`);
    return { line, unfit };
  };
}

export function eventConverter(settings: HistoryTopic, context: ConverterContext = {}) {
  const read = partsReader(settings, context);
  const shape = eventShaper(settings, context.hashKey);
  const writeRow = rowWriter(settings, context);
  const deadLetter = deadLetterWriter(settings);

  const convert: EventConverter = (event) => {
    if (event.value === null && settings.tombstones !== 'keep') return { skipped: 'tombstones' };
    let shaped: EventParts | undefined;
    try {
      const parts = read(event, { isFiltered: !event.isShaped });
      if (!parts) return FILTERED;
      shape?.(parts);
      shaped = parts;
      return writeRow(event, parts);
    } catch (error) {
      if (error instanceof NotLoaded) return error.load().then(() => convert(event));
      if (error instanceof InvalidEvent) return deadLetter(event, error, shaped);
      if (!(error instanceof RangeError)) throw error;
      // A limit of the JavaScript engine, which the same event would hit in every run.
      return deadLetter(event, new InvalidEvent(`too large to convert: ${error.message}`), shaped);
    }
  };
  return convert;
}

import {
  declaredColumns,
  fieldOfColumn,
  OPERATION_COLUMN,
  staysEmpty,
} from '../../../model/kinds/history/columns.ts';
import type { HistoryColumn, HistoryTopic } from '../../../model/kinds/history/config.ts';
import { WILDCARD } from '../../../model/kinds/history/fields.ts';
import { isRecord, type JsonRow } from '../../core/json.ts';
import {
  type ColumnWriter,
  columnWriter,
  isTooLong,
  lineEnd,
  schemaColumnWriter,
} from '../columns.ts';
import { printJson } from '../event-json.ts';
import { InvalidEvent } from '../invalid-event.ts';
import type { EventParts } from '../messages/event.ts';
import type { ConverterContext } from '../rows.ts';
import { eventShaper } from '../shaping/field-lists.ts';
import { archivedKey, archivedValue, splitLine } from './parts.ts';

export interface DerivedRow {
  readonly line: string;
  /** The columns that are null because their value did not fit. */
  readonly unfit: readonly string[];
}

/** Whether a column holds all of the key or all headers, from which other columns can be derived. */
function holdsWhole(column: HistoryColumn, part: 'key' | 'header'): boolean {
  const { from, path } = fieldOfColumn(column);
  const isWhole = from === part && path === (part === 'key' ? undefined : WILDCARD);
  return isWhole && (column.type === 'JSON' || column.type === 'STRING');
}

function lineWriter(topic: HistoryTopic, { hashKey, schemaColumns }: ConverterContext) {
  const columns = [...declaredColumns(topic), ...(schemaColumns?.columns ?? [])];
  const shape = eventShaper(topic, hashKey);
  const wholeIn = (part: 'key' | 'header') => {
    const names = columns.filter((it) => holdsWhole(it, part)).map(({ name }) => name);
    return (row: JsonRow) => names.map((name) => archived(row, name)).find((it) => it !== null);
  };
  const archived = (row: JsonRow, name: string) => (Object.hasOwn(row, name) ? row[name] : null);
  const [keyIn, headersIn] = [wholeIn('key'), wholeIn('header')];

  /** For a column whose part of the message was not archived: the value that it had, shaped. */
  function keptValue(row: JsonRow, column: HistoryColumn): string {
    const { from, path } = fieldOfColumn(column);
    let value = staysEmpty(topic, column) ? null : archived(row, column.name);
    if (shape && value !== null) {
      const part = path === undefined ? value : { [path]: value };
      const headers = from === 'header' && isRecord(part) ? part : {};
      const parts = { value: null, payload: null, key: from === 'key' ? part : null, headers };
      shape(parts);
      value = path !== undefined && isRecord(part) ? archived(part, path) : parts.key;
    }
    return value === null ? '' : `,"${column.name}":${printJson(value)}`;
  }

  const writers = columns.map((column): [HistoryColumn, ColumnWriter] => [
    column,
    (schemaColumns?.columns.includes(column) ? schemaColumnWriter : columnWriter)(topic, column),
  ]);

  return (row: JsonRow, event: Pick<EventParts, 'value' | 'payload'>): DerivedRow => {
    const [key, headers] = [keyIn(row), headersIn(row)];
    const parts: EventParts = {
      ...event,
      key: archivedKey(topic, key ?? null),
      headers: isRecord(headers) ? headers : {},
    };
    shape?.(parts);
    const { timestamp, kafka_topic, kafka_partition, kafka_offset } = row;
    const start = printJson({ timestamp, kafka_topic, kafka_partition, kafka_offset }).slice(0, -1);
    const unfit: string[] = [];
    const members = writers.map(([column, write]) => {
      const isGone = column.from === 'key' ? key === undefined : headers === undefined;
      if ((column.from === 'key' || column.from === 'header') && isGone)
        return keptValue(row, column);
      try {
        return write(parts);
      } catch (error) {
        if (!(error instanceof InvalidEvent)) throw error;
        unfit.push(column.name);
        return '';
      }
    });
    const derived = start + members.join('') + lineEnd(parts);
    if (!isTooLong(derived)) return { line: derived, unfit };
    const dropped = columns.filter((_, at) => members[at] !== '').map(({ name }) => name);
    return { line: start + lineEnd(parts), unfit: [...unfit, ...dropped] };
  };
}

/** Makes an archived line again with today's columns and field lists. Its time and offset stay. */
export function rowDeriver(topic: HistoryTopic, context: ConverterContext) {
  const write = lineWriter(topic, context);
  const writeBare = lineWriter({ ...topic, envelope: undefined }, context);
  return (line: string): DerivedRow => {
    const { row, payload } = splitLine(line);
    const event = archivedValue(topic, payload);
    if (!topic.envelope || !event.value || typeof event.value.op === 'string')
      return write(row, event);
    // It was archived before the topic had envelopes, so the paths are read in the event itself.
    const bare = writeBare(row, event);
    return { ...bare, unfit: [OPERATION_COLUMN.name, ...bare.unfit] };
  };
}

import { declaredColumns, fieldOfColumn, staysEmpty } from '../../model/kinds/history/columns.ts';
import type { HistoryColumn, HistoryTopic } from '../../model/kinds/history/config.ts';
import { fieldName, hasFieldLists } from '../../model/kinds/history/fields.ts';
import { digestOf } from '../core/digest.ts';
import { isRecord } from '../core/json.ts';
import { printJson } from './event-json.ts';
import { abbreviate, InvalidEvent, withField } from './invalid-event.ts';
import type { EventParts } from './messages/event.ts';
import { fieldReader } from './messages/fields.ts';
import { unwrapped } from './unions.ts';
import { encoderFor, unroundedFloat } from './values.ts';

/** BigQuery's limit for a line. Columns may repeat an event's values many times. */
export const MAX_ROW_BYTES = 100_000_000;

/** A character has at most three bytes, so most lines need no count. */
export const isTooLong = (line: string): boolean =>
  line.length * 3 > MAX_ROW_BYTES && Buffer.byteLength(line) > MAX_ROW_BYTES;

export const PAYLOAD_MEMBER = ',"payload":';

/** What follows a row's columns. A tombstone's row has no payload. */
export const lineEnd = ({ payload }: EventParts): string =>
  payload === null ? '}\n' : `${PAYLOAD_MEMBER}${payload}}\n`;

/** Prints a column as a comma and a JSON member, or as nothing for a null. Throws `InvalidEvent`. */
export type ColumnWriter = (parts: EventParts) => string;

export function columnWriter(
  topic: HistoryTopic,
  column: HistoryColumn,
  encode = encoderFor(column.type, { format: column.format, key: "the column's format" }),
): ColumnWriter {
  const { name, type } = column;
  const field = fieldOfColumn(column);
  if (staysEmpty(topic, column)) return () => '';
  const read = fieldReader(topic, field);
  const takesKeyAsText = type === 'STRING' && field.path === undefined;
  return (parts) => {
    const found = type === 'JSON' ? read(parts) : unwrapped(read(parts));
    const value = takesKeyAsText && isRecord(found) ? printJson(found) : found;
    try {
      return value === null ? '' : `,"${name}":${encode(value)}`;
    } catch (error) {
      const where = `${abbreviate(value)} at ${fieldName(field)}`;
      throw withField(`${where} does not fit the ${type} column ${name}`, error);
    }
  };
}

/**
 * No one chose the type of a column from a schema, and `firn validate` does not know it. So a value
 * that the column would drop or round does not fit, and is counted.
 */
export function schemaColumnWriter(topic: HistoryTopic, column: HistoryColumn): ColumnWriter {
  if (!staysEmpty(topic, column))
    return columnWriter(topic, column, column.type === 'FLOAT' ? unroundedFloat : undefined);
  const read = fieldReader(topic, fieldOfColumn(column));
  return (parts) => {
    if (unwrapped(read(parts)) === null) return '';
    throw new InvalidEvent(`the value does not fit the ${column.type} column ${column.name}`);
  };
}

/** Equal for two configs that make the same row of a payload. Undefined if they add nothing to it. */
export function layoutOf(topic: HistoryTopic, fromSchema: readonly HistoryColumn[] = []) {
  const columns = [...declaredColumns(topic), ...fromSchema];
  if (columns.length === 0 && !hasFieldLists(topic)) return undefined;
  const { envelope, keyFormat, excludeFields, hashFields } = topic;
  const described = columns.map((it) => [it.name, it.type, it.format, fieldOfColumn(it)]);
  return digestOf([described, envelope, keyFormat, excludeFields, hashFields]).slice(0, 16);
}

import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { type Field, WILDCARD } from '../../../model/kinds/history/fields.ts';
import { pathReader } from '../paths.ts';
import { changedRow } from './debezium.ts';
import type { EventParts } from './event.ts';

/** Gives a field's value, or null. */
export type FieldReader = (parts: EventParts) => unknown;

export function fieldReader({ envelope }: HistoryTopic, { from, path }: Field): FieldReader {
  if (path === undefined) return ({ key }) => key;
  const read = pathReader(path);
  if (from === 'key') return ({ key }) => read(key);
  if (from === 'value' && envelope) return ({ value }) => read(changedRow(value));
  if (from !== 'header') return ({ value }) => read(value);
  if (path === WILDCARD) return ({ headers }) => headers;
  return ({ headers }) => (Object.hasOwn(headers, path) ? headers[path] : null);
}

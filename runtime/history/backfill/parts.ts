import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { isRecord, type JsonRow, jsonOf } from '../../core/json.ts';
import { PAYLOAD_MEMBER } from '../columns.ts';
import { parseArchived, parseJson } from '../event-json.ts';
import { InvalidEvent } from '../invalid-event.ts';
import { fromConnectJson } from '../schemas/connect-json.ts';

// An archived line, read as the consumer would read its message with today's config.

function recordIn(json: string): JsonRow {
  const parsed = parseArchived(json);
  if (isRecord(parsed)) return parsed;
  throw new SyntaxError('not a JSON object');
}

/** The payload comes last, and keeps its text. A JSON column before it may have such a key too. */
export function splitLine(line: string): { row: JsonRow; payload: string | null } {
  for (let at = line.indexOf(PAYLOAD_MEMBER); at >= 0; at = line.indexOf(PAYLOAD_MEMBER, at + 1)) {
    const columns = `${line.slice(0, at)}}`;
    if (jsonOf(columns) === undefined) continue;
    return { row: recordIn(columns), payload: line.slice(at + PAYLOAD_MEMBER.length, -1) };
  }
  return { row: recordIn(line), payload: null };
}

/** Undefined unless it is in Connect's wrapper and matches the schema there. */
function withoutWrapper({ envelope }: HistoryTopic, archived: unknown) {
  try {
    const decoded = envelope && fromConnectJson(archived);
    return decoded && parseJson(decoded.json, true);
  } catch (error) {
    if (error instanceof InvalidEvent) return undefined;
    throw error;
  }
}

export function archivedValue(topic: HistoryTopic, payload: string | null) {
  const value = payload === null ? null : recordIn(payload);
  const inner = withoutWrapper(topic, value);
  return isRecord(inner?.event)
    ? { value: inner.event, payload: inner.payload }
    : { value, payload };
}

/** A key that is a record may have been archived as its text. */
export function archivedKey(topic: HistoryTopic, archived: unknown): unknown {
  const hasRecords = topic.keyFormat === 'json' || topic.keyFormat === 'registry';
  const isText = hasRecords && typeof archived === 'string' && isRecord(jsonOf(archived));
  const key = isText ? parseArchived(archived) : archived;
  return withoutWrapper(topic, key)?.event ?? key;
}

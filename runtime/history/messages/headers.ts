import { isUtf8 } from 'node:buffer';
import { WILDCARD } from '../../../model/kinds/history/fields.ts';
import { isRecord, type JsonRow } from '../../core/json.ts';
import type { Header } from '../../ports/topics.ts';
import { KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER } from '../schemas/frame.ts';

export const SCHEMA_HEADERS = [KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER];

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const nameOf = ([name]: Header): string => (name ? asBuffer(name).toString() : '');

/** Of headers with one name the last counts, as in Kafka's own clients. */
export const headerNamed = (headers: readonly Header[] | undefined, name: string) =>
  headers?.findLast((header) => nameOf(header) === name)?.[1] ?? undefined;

export const isAmong = (names: readonly string[], name: string): boolean =>
  names.includes(name) || (names.includes(WILDCARD) && !SCHEMA_HEADERS.includes(name));

function textOrBase64(bytes: Uint8Array | null): unknown {
  if (bytes === null) return null;
  const buffer = asBuffer(bytes);
  return isUtf8(buffer) ? buffer.toString() : { base64: buffer.toString('base64') };
}

/** The headers with these names: each as text, or as `{ base64 }` if it is not text. */
export const readHeaders = (headers: readonly Header[] = [], names: readonly string[]): JsonRow =>
  Object.fromEntries(
    headers
      .filter((header) => isAmong(names, nameOf(header)))
      .map((header) => [nameOf(header), textOrBase64(header[1])]),
  );

function bytesOf(value: unknown): Buffer | null {
  if (typeof value === 'string') return Buffer.from(value);
  return isRecord(value) && typeof value.base64 === 'string'
    ? Buffer.from(value.base64, 'base64')
    : null;
}

/** The reverse of `readHeaders`. */
export const writeHeaders = (headers: JsonRow): Header[] =>
  Object.entries(headers).map(([name, value]) => [Buffer.from(name), bytesOf(value)]);

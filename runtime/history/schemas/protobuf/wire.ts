import type { ByteReader } from '../byte-reader.ts';

export const WIRE = { varint: 0, fixed64: 1, length: 2, group: 3, groupEnd: 4, fixed32: 5 };

/**
 * Where a field's values lie: the start and end of each, in turn. Fields come in any order and may
 * repeat, so a message is first scanned and then printed.
 */
export type Spans = readonly number[];

/** The spans of each field of a message, by its place in the schema. */
export type Found = readonly (Spans | undefined)[];

export interface WireField {
  readonly name: string;
  readonly place: number;
  readonly wire: number;
  /** A list of numbers may also come packed into one value. */
  readonly isPackable: boolean;
  /** The places of the other fields of its oneof, which it unsets. */
  readonly rivals: readonly number[];
}

export function seek(reader: ByteReader, spans: Spans, at = spans.length - 2): ByteReader {
  reader.at = spans[at] ?? 0;
  reader.end = spans[at + 1] ?? 0;
  return reader;
}

function readTag(reader: ByteReader): number {
  const { at } = reader;
  const tag = reader.varint();
  if (typeof tag === 'number' && tag >= 8 && tag < 2 ** 32) return tag;
  throw reader.fault('a field number is out of range', at);
}

/** Gives where the group's fields end. */
function skipGroup(reader: ByteReader, startTag: number): number {
  reader.enter();
  let end = reader.at;
  for (let tag = readTag(reader); tag !== startTag + 1; tag = readTag(reader)) {
    readSpan(reader, tag);
    end = reader.at;
  }
  reader.leave();
  return end;
}

function readSpan(reader: ByteReader, tag: number): [start: number, end: number] {
  const start = reader.at;
  switch (tag & 7) {
    case WIRE.varint:
      reader.varint();
      return [start, reader.at];
    case WIRE.length:
      return [reader.skip(reader.varint()), reader.at];
    case WIRE.fixed64:
      return [reader.skip(8), reader.at];
    case WIRE.fixed32:
      return [reader.skip(4), reader.at];
    case WIRE.group:
      return [start, skipGroup(reader, tag)];
    default:
      throw reader.fault('a field has no valid wire type');
  }
}

/**
 * Finds the fields of a message, whose spans are merged. Those that the schema lacks are added to
 * `unknown` with their tags, or refused if there is no place to keep them.
 */
export function scan(
  reader: ByteReader,
  spans: Spans,
  fields: ReadonlyMap<number, WireField>,
  unknown?: number[],
): Found {
  const found = new Array<number[] | undefined>(fields.size);
  for (let part = 0; part < spans.length; part += 2) {
    for (seek(reader, spans, part); reader.at < reader.end; ) {
      const { at } = reader;
      const tag = readTag(reader);
      const span = readSpan(reader, tag);
      const field = fields.get(tag >>> 3);
      if (!field) {
        if (!unknown) throw reader.fault('a field is not in the schema', at);
        unknown.push(at, reader.at);
        continue;
      }
      if ((tag & 7) !== field.wire && !(field.isPackable && (tag & 7) === WIRE.length))
        throw reader.fault(`${field.name} has the wrong wire type`, at);
      for (const rival of field.rivals) found[rival] = undefined;
      const earlier = found[field.place];
      if (earlier) earlier.push(span[0], span[1]);
      else found[field.place] = span;
    }
  }
  return found;
}

export const lastBytes = (reader: ByteReader, spans: Spans = []): Buffer =>
  reader.buffer.subarray(spans.at(-2) ?? 0, spans.at(-1) ?? 0);

export function joinedBytes({ buffer }: ByteReader, spans: Spans): Buffer {
  const joined = Buffer.allocUnsafe(spans.reduce((sum, at, n) => sum + (n % 2 ? at : -at), 0));
  for (let part = 0, at = 0; part < spans.length; part += 2)
    at += buffer.copy(joined, at, spans[part], spans[part + 1]);
  return joined;
}

import { FirnError } from '../../core/errors.ts';
import type { Header, Message } from '../../ports/topics.ts';
import { decompressed } from './codecs.ts';
import { Cursor, malformed } from './cursor.ts';

// The client's own parser searches a list of socket chunks for every byte, and makes several BigInts
// for every record.

/** Where each field of a batch's header starts. */
const AT = {
  length: 8,
  afterLength: 12,
  format: 16,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  count: 57,
  records: 61,
} as const;
const FORMAT = 2;
const CODEC = 0b111;
const LOG_APPEND_TIME = 0b1000;
const TRANSACTIONAL = 0b1_0000;
const CONTROL = 0b10_0000;
const NO_HEADERS: readonly Header[] = Object.freeze([]);

export interface RecordBatch {
  /** The offset after the batch, even if compaction has removed its last records. */
  readonly end: number;
  readonly producerId: bigint;
  readonly isTransactional: boolean;
  /** Whether it is the marker that ends a transaction. */
  readonly isControl: boolean;
  /** Decompresses and parses the records. Their bytes are views of the reply's chunks. */
  messages(): Message[];
}

function readHeaders(cursor: Cursor): readonly Header[] {
  const count = cursor.integer();
  if (count === 0) return NO_HEADERS;
  const headers: Header[] = [];
  while (headers.length < count) headers.push([cursor.bytes(), cursor.bytes()]);
  return headers;
}

function messagesOf(header: Buffer, records: Buffer[]): Message[] {
  const attributes = header.readInt16BE(AT.attributes);
  const firstOffset = Number(header.readBigInt64BE(0));
  const firstTimestamp = header.readBigInt64BE(AT.firstTimestamp);
  const firstTime = Number(firstTimestamp);
  const appendTime =
    attributes & LOG_APPEND_TIME ? Number(header.readBigInt64BE(AT.maxTimestamp)) : undefined;
  const cursor = new Cursor(decompressed(records, attributes & CODEC));
  const messages: Message[] = [];
  for (let left = header.readInt32BE(AT.count); left > 0; left--) {
    cursor.integer(); // The record's length, which its fields give too.
    cursor.byte(); // Its attributes, which Kafka does not use.
    const delta = cursor.long();
    // One message's time in nanoseconds must not round the times of those beside it.
    const time =
      typeof delta === 'number' && Number.isSafeInteger(firstTime)
        ? firstTime + delta
        : Number(firstTimestamp + BigInt(delta));
    messages.push({
      offset: firstOffset + cursor.integer(),
      time: appendTime ?? time,
      key: cursor.bytes(),
      value: cursor.bytes(),
      headers: readHeaders(cursor),
    });
  }
  return messages;
}

function batchOf(header: Buffer, records: Buffer[]): RecordBatch {
  const attributes = header.readInt16BE(AT.attributes);
  return {
    end: Number(header.readBigInt64BE(0)) + header.readInt32BE(AT.lastOffsetDelta) + 1,
    producerId: header.readBigInt64BE(AT.producerId),
    isTransactional: (attributes & TRANSACTIONAL) !== 0,
    isControl: (attributes & CONTROL) !== 0,
    messages: () => messagesOf(header, records),
  };
}

function checkFormat(format: number): void {
  if (format === FORMAT) return;
  throw new FirnError(
    'refused',
    `Kafka has sent messages in format ${format}, and Firn reads format ${FORMAT}, that of Kafka 0.11 and later`,
    'start after those messages, or copy them into a new topic',
  );
}

/** The whole batches of a fetch. The broker cuts the last one off at the limit of bytes. */
export function recordBatches(chunks: readonly Buffer[]): RecordBatch[] {
  const cursor = new Cursor(chunks);
  const batches: RecordBatch[] = [];
  for (let left = chunks.reduce((sum, { length }) => sum + length, 0); left > AT.format; ) {
    const header = cursor.take(Math.min(left, AT.records));
    const length = AT.afterLength + header.readUInt32BE(AT.length);
    if (length > left) break;
    checkFormat(header.readUInt8(AT.format));
    if (length < AT.records) throw malformed();
    batches.push(batchOf(header, cursor.pieces(length - AT.records)));
    left -= length;
  }
  return batches;
}

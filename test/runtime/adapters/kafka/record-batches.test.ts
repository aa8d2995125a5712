import {
  compressionsAlgorithms,
  createRecordsBatch,
  Reader,
  readRecordsBatches,
} from '@platformatic/kafka';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recordBatches } from '../../../../runtime/adapters/kafka/record-batches.ts';

const CODECS = Object.keys(compressionsAlgorithms).filter(
  (name) => compressionsAlgorithms[name].available,
);

// The long ones have lengths of two and three bytes.
const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 8 }).map((it) => Buffer.from(it)),
  fc.constantFrom(63, 64, 8191, 8192).map((length) => Buffer.alloc(length, 'ab')),
  fc.constant(null),
);
const record = fc.record({
  key: bytes,
  value: bytes,
  headers: fc.array(fc.tuple(bytes, bytes), { maxLength: 3 }).map((it) => new Map(it)),
  timestamp: fc.oneof(
    { arbitrary: fc.bigInt(1_770_000_000_000n, 1_780_000_000_000n), weight: 4 },
    { arbitrary: fc.bigInt(-1n, 2n ** 62n), weight: 1 },
  ),
});
const batch = fc
  .record({
    records: fc.array(record, { minLength: 1, maxLength: 5 }),
    compression: fc.constantFrom(...CODECS),
    producerId: fc.bigInt(-1n, 2n ** 63n - 1n),
    firstOffset: fc.bigInt(0n, 2n ** 52n),
    // The broker's clock, a transaction and a marker.
    flags: fc.integer({ min: 0, max: 7 }),
    compacted: fc.nat(3),
  })
  .map(({ records, firstOffset, flags, compacted, ...options }) => {
    const written = createRecordsBatch(records, options).buffer;
    written.writeBigInt64BE(firstOffset, 0);
    written[22] |= flags << 3;
    written.writeInt32BE(records.length - 1 + compacted, 23);
    return written;
  });

const chunkLength = fc.oneof(fc.integer({ min: 1, max: 100 }), fc.constant(65_536));

function read(fetched, length = fetched.length) {
  const chunks = [];
  for (let at = 0; at < fetched.length; at += length)
    chunks.push(fetched.subarray(at, at + length));
  return recordBatches(chunks).map((it) => ({ ...it, messages: it.messages() }));
}

const readByClient = (fetched) =>
  readRecordsBatches(Reader.from(fetched)).map((it) => ({
    end: Number(it.firstOffset) + it.lastOffsetDelta + 1,
    producerId: it.producerId,
    isTransactional: Boolean(it.attributes & 16),
    isControl: Boolean(it.attributes & 32),
    messages: it.records.map(({ offsetDelta, timestampDelta, key, value, headers }) => ({
      offset: Number(it.firstOffset) + offsetDelta,
      time: Number(it.attributes & 8 ? it.maxTimestamp : it.firstTimestamp + timestampDelta),
      key,
      value,
      headers,
    })),
  }));

/** Text compares much faster than buffers do. */
const printed = (batches) =>
  JSON.stringify(batches, function (name, value) {
    if (Buffer.isBuffer(this[name])) return this[name].toString('base64');
    return typeof value === 'bigint' ? `${value}` : value;
  });

test("batches are read as the client's parser reads them, wherever the fetch is split or cut off", () => {
  fc.assert(
    fc.property(
      fc.array(batch, { maxLength: 3 }),
      batch,
      fc.nat(),
      chunkLength,
      (whole, last, cut, length) => {
        const fetched = Buffer.concat([...whole, last.subarray(0, cut % last.length)]);
        const batches = read(fetched, length);
        expect(batches).toHaveLength(whole.length);
        expect(printed(batches)).toBe(printed(readByClient(fetched)));
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});

function changed(change) {
  const written = createRecordsBatch([{ topic: 'events', value: Buffer.from('event') }]).buffer;
  change(written);
  return written;
}

test.each([
  ['more records than it holds', (it) => it.writeInt32BE(2, 57), /malformed/],
  ['a value that runs past its end', (it) => it.writeUInt8(100, 66), /malformed/],
  ['a length shorter than its header', (it) => it.writeInt32BE(20, 8), /malformed/],
  ['an unknown codec', (it) => it.writeInt16BE(7, 21), /unknown codec 7/],
  ['an old format', (it) => it.writeInt8(1, 16), /in format 1, and Firn reads format 2/],
])('a batch with %s is an error', (_, change, message) => {
  expect(() => read(changed(change))).toThrow(message);
});

import { createRecordsBatch, fetchV13, Reader, Writer } from '@platformatic/kafka';
import { expect, test } from 'vitest';
import { parseReply } from '../../../../runtime/adapters/kafka/fetch-request.ts';

const records = createRecordsBatch([{ topic: 'events', value: Buffer.from('event') }]).buffer;
const aborted = [
  { producerId: 2n ** 60n, firstOffset: 3n },
  { producerId: 1n, firstOffset: 8n },
];

const writePartition = (writer, { code = 0, aborted = null, records = null }) =>
  writer
    .appendInt32(0)
    .appendInt16(code)
    .appendInt64(30n)
    .appendInt64(20n)
    .appendInt64(0n)
    .appendArray(aborted, (it, { producerId, firstOffset }) =>
      it.appendInt64(producerId).appendInt64(firstOffset),
    )
    .appendInt32(-1)
    .appendBytes(records);

/** The writer leaves it in many pieces, as a socket does. */
const reply = (topics, { throttledMs = 0, code = 0 } = {}) =>
  Reader.from(
    Writer.create()
      .appendInt32(throttledMs)
      .appendInt16(code)
      .appendInt32(0)
      .appendArray(topics, (writer, partitions) =>
        writer
          .appendUUID('01234567-89ab-cdef-0123-456789abcdef')
          .appendArray(partitions, writePartition),
      )
      .appendTaggedFields(),
  );
const parsed = (reader) => parseReply(1, 1, 13, reader);

test("a reply gives its records, and the aborted transactions that the client's parser finds", () => {
  const topics = [[{ aborted, records }]];
  const { responses } = fetchV13.parseResponse(1, 1, 13, reply(topics));
  expect(responses[0].partitions[0].abortedTransactions).toEqual(aborted);
  expect(parsed(reply(topics))).toEqual({ throttledMs: 0, aborted, records: [records] });
});

test.each([
  ['no topic', []],
  ['no partition', [[]]],
  ['null for its records', [[{}]]],
])('a reply with %s is empty, and keeps its throttle time', (_, topics) => {
  expect(parsed(reply(topics, { throttledMs: 900 }))).toEqual({
    throttledMs: 900,
    aborted: [],
    records: [],
  });
});

test.each([
  ['TOPIC_AUTHORIZATION_FAILED', reply([[{ code: 29 }]])],
  ['FETCH_SESSION_ID_NOT_FOUND', reply([], { code: 70 })],
])("the code for %s is thrown as the client's error", (apiId, reader) => {
  expect(() => parsed(reader)).toThrow(
    expect.objectContaining({ errors: [expect.objectContaining({ apiId })] }),
  );
});

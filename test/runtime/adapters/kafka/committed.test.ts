import { createRecordsBatch } from '@platformatic/kafka';
import { expect, test } from 'vitest';
import { committedMessages } from '../../../../runtime/adapters/kafka/committed.ts';
import { recordBatches } from '../../../../runtime/adapters/kafka/record-batches.ts';

/** A batch of one record, made at time 6, with 9 as its greatest time. */
function batch(offset, attributes, producerId = 1n) {
  const record = { topic: 'events', value: Buffer.from('x'), timestamp: 6n };
  const bytes = createRecordsBatch([record], { producerId }).buffer;
  bytes.writeBigInt64BE(BigInt(offset), 0);
  bytes.writeInt16BE(attributes, 21);
  bytes.writeBigInt64BE(9n, 35);
  return recordBatches([bytes])[0];
}
const [PLAIN, APPEND_TIME, DATA, MARKER] = [0, 0b1000, 0b1_0000, 0b11_0000];

test("a producer's aborted transactions are left out, however many, and even without their marker", () => {
  const batches = [DATA, MARKER, DATA, MARKER, DATA, MARKER, PLAIN, DATA].map((attributes, at) =>
    batch(at, attributes),
  );
  const aborted = [7n, 0n, 4n].map((firstOffset) => ({ producerId: 1n, firstOffset }));
  const { messages, next } = committedMessages([...batches, batch(8, DATA, 2n)], aborted, 0);
  expect([messages.map(({ offset }) => offset), next]).toEqual([[2, 6, 8], 9]);
});

test("messages before the offset are left out, and a topic's own clock is used where it has one", () => {
  const { messages } = committedMessages(
    [batch(0, PLAIN), batch(1, PLAIN), batch(2, APPEND_TIME)],
    [],
    1,
  );
  expect(messages.map(({ time }) => time)).toEqual([6, 9]);
});

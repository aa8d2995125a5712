import { compressionsAlgorithms } from '@platformatic/kafka';
import { expect, test } from 'vitest';
import { decompressed } from '../../../../runtime/adapters/kafka/codecs.ts';

const SNAPPY = 2;
const block = (text) => compressionsAlgorithms.snappy.compressSync(Buffer.from(text));
const framed = (...blocks) =>
  Buffer.concat([
    Buffer.from('82534e41505059000000000100000001', 'hex'),
    ...blocks.flatMap((it) => [Buffer.from([0, 0, 0, it.length]), it]),
  ]);
const read = (data) => String(Buffer.concat(decompressed([data], SNAPPY)));

test("snappy is read bare, and in Java's framing", () => {
  expect(read(block('one'))).toBe('one');
  expect(read(framed(block('one'), block('two')))).toBe('onetwo');
});

test('a framing that is cut off gives no records', () => {
  expect(() => read(framed(block('one'), block('two')).subarray(0, -1))).toThrow(
    'a record batch is not valid snappy: a block is cut off',
  );
});

import { describe, expect, test, vi } from 'vitest';
import { MAX_EVENT_BYTES } from '../../../../runtime/history/event-json.ts';
import { MAX_SCHEMAS, SchemaDecoders } from '../../../../runtime/history/schemas/decoders.ts';
import { type Frame, frameOf } from '../../../../runtime/history/schemas/frame.ts';
import type { SchemaRegistry } from '../../../../runtime/ports/schema-registry.ts';
import { decoderOf, hex, refusalOf } from './support.ts';

describe('a frame', () => {
  test('is a prefix, unless there is a header', () => {
    const value = new Uint8Array(hex('ff 00 01020304 02')).subarray(1);
    expect(frameOf(value, undefined)).toMatchObject({ schemaId: 0x01020304, start: 5 });
    expect(frameOf(value, hex('00 00000009'))).toMatchObject({ schemaId: 9, start: 0 });
    expect(frameOf(value, hex('01 00112233445566778899AABBCCDDEEFF 00'))).toMatchObject({
      schemaId: '00112233-4455-6677-8899-aabbccddeeff',
      start: 0,
    });
  });

  test.each(['', '7b7d', '00 000001', '7b 00000001'])('is not in the bytes "%s"', (bytes) => {
    expect(frameOf(hex(bytes), undefined)).toBeUndefined();
  });

  test.each(['', '01 0011', '00 00', '02 00000001'])('is not in the header "%s"', (header) => {
    expect(refusalOf(() => frameOf(hex('00 00000001'), hex(header)))).toContain('schema id header');
  });
});

describe('schemas', () => {
  const frame = (id: number) =>
    frameOf(hex(`00 ${id.toString(16).padStart(8, '0')} 02`), undefined) as Frame;
  function setUp() {
    const schema = vi.fn<SchemaRegistry['schema']>(async (id) =>
      id === 1 ? { type: 'AVRO', text: '"int"', references: [] } : undefined,
    );
    return { schema, decoders: new SchemaDecoders({ schema, check: async () => '' }) };
  }

  test('are fetched once, known or not', async () => {
    const { schema, decoders } = setUp();
    await Promise.all([1, 1, 2, 2].map((id) => decoders.load(id)));
    await decoders.load(2);
    expect(schema).toHaveBeenCalledTimes(2);
    expect(decoders.decode(frame(1)).json).toBe('1');
    expect(refusalOf(() => decoders.decode(frame(2)))).toBe('the registry has no schema 2');
  });

  test('are asked for again after an outage, which makes no dead letter', async () => {
    const { schema, decoders } = setUp();
    schema.mockRejectedValueOnce(new Error('down'));
    await expect(decoders.load(1)).rejects.toThrow('down');
    expect(decoders.has(1)).toBe(false);
    expect(() => refusalOf(() => decoders.decode(frame(1)))).toThrow('Schema 1 is not loaded');
    await decoders.load(1);
    expect(decoders.has(1)).toBe(true);
  });

  test('outlast a flood of garbage ids, which is forgotten', async () => {
    const { decoders } = setUp();
    for (let id = 1; id <= MAX_SCHEMAS + 2; id++) await decoders.load(id);
    expect([1, 2, 3, MAX_SCHEMAS + 2].map((id) => decoders.has(id))).toEqual([
      true,
      false,
      true,
      true,
    ]);
  });

  test('refuse a message that is too large, before or after decoding', async () => {
    const decode = await decoderOf('AVRO', '"bytes"');
    expect(refusalOf(() => decode(Buffer.alloc(MAX_EVENT_BYTES)))).toContain('too large: 4194309');
    expect(refusalOf(() => decode(Buffer.alloc(MAX_EVENT_BYTES - 5)))).toContain('as JSON');
  });
});

import { describe, expect, test } from 'vitest';
import { deadLettersIn } from '../../../runtime/history/dead-letters.ts';
import { SchemaDecoders } from '../../../runtime/history/schemas/decoders.ts';
import { historyWith } from '../../support/config.ts';
import {
  convert,
  converterFor,
  eventOf,
  framed,
  outcomeOf,
  registryOf,
} from '../../support/history-events.ts';

const WHOLE_KEY = { name: 'k', from: 'key', type: 'JSON' };
const hex = (digits) => Buffer.from(digits, 'hex');

describe('a key', () => {
  test.each([
    ['text', 'é 7', 'é 7'],
    ['text', '', ''],
    ['text', null, undefined],
    ['json', '{"id":7}', { id: 7 }],
    ['json', '"a"', 'a'],
    ['integer', hex('fffffffe'), -2],
    ['base64', hex('00ff'), 'AP8='],
  ])('with the format %s, %j is %j', (keyFormat, key, read) => {
    expect(convert({ keyFormat, columns: [WHOLE_KEY] }, { key, value: {} }).k).toEqual(read);
  });

  test.each([
    ['integer', hex('7fffffffffffffff'), undefined],
    ['json', '9223372036854775807', undefined],
    ['json', '{"a":{"id":9223372036854775807}}', 'a.id'],
  ])('keeps every digit as %s', (keyFormat, key, path) => {
    const columns = [{ name: 'id', type: 'INTEGER', from: 'key', path }];
    expect(convert({ keyFormat, columns }, { key, value: {} }).id).toBe('9223372036854775807');
  });

  test.each([
    ['text', hex('0000000007'), 'the key: it is not text; set keyFormat to registry'],
    ['text', hex('ff'), 'the key: it is not text'],
    ['json', 'abc', 'the key: not JSON'],
    ['integer', 'abc', 'the key: it has 3 bytes'],
  ])('that is not %s is a dead letter', (keyFormat, key, reason) => {
    const topic = { keyFormat, columns: [WHOLE_KEY] };
    expect(convert(topic, { key, value: {} }).reason).toContain(reason);
  });

  test('is neither read nor stored if no column uses it', () => {
    const message = { key: hex('ff'), headers: [['token', 'abc']] };
    expect(convert({}, { ...message, value: {} }).payload).toEqual({});
    expect(Object.keys(JSON.parse(convert({}, { ...message, value: 'oops' }).letter))).toEqual([
      'topic',
      'partition',
      'offset',
      'time',
      'reason',
      'encoding',
      'value',
    ]);
  });

  test('may have a schema of its own, beside a plain value', async () => {
    const decoders = new SchemaDecoders(registryOf({ 3: 'string' }));
    const read = converterFor({ keyFormat: 'registry', columns: [WHOLE_KEY] }, { decoders });
    const row = await read(eventOf({ key: framed(3, 'string', 'ann'), value: { n: 1 } }));
    expect(outcomeOf(row)).toMatchObject({ k: 'ann', payload: { n: 1 } });
    expect(read(eventOf({ key: 'ann', value: {} })).reason).toContain('names no schema');
  });
});

test('a header is text, the last of its name counts, and * takes them all', () => {
  const columns = [
    { name: 'trace', from: 'header', path: 'x.trace-id' },
    { name: 'retries', from: 'header', type: 'INTEGER' },
    { name: 'constructor', from: 'header' },
    { name: 'headers', from: 'header', path: '*', type: 'JSON' },
  ];
  const headers = [
    ['x.trace-id', 'a'],
    ['x.trace-id', 'b'],
    ['retries', '3'],
    ['raw', hex('ff')],
    ['empty', null],
    ['__key_schema_id', hex('01')],
  ];
  expect(convert({ columns }, { value: {}, headers })).toEqual({
    timestamp: '2026-03-10T12:00:00.000Z',
    trace: 'b',
    retries: '3',
    headers: { 'x.trace-id': 'b', retries: '3', raw: { base64: '/w==' }, empty: null },
    payload: {},
  });
});

test('a tombstone is skipped, or kept as a row with its key and no payload', () => {
  const message = { key: 'ann', value: null };
  const columns = [{ name: 'k', from: 'key' }, { name: 'n' }];
  expect(convert({ columns }, message)).toEqual({ skipped: 'tombstones' });
  expect(convert({ columns, tombstones: 'keep' }, message)).toEqual({
    timestamp: '2026-03-10T12:00:00.000Z',
    k: 'ann',
  });
});

test.each([{ n: 1 }, null])(
  'a dead letter of %j keeps the key and headers for a replay',
  (value) => {
    const columns = [WHOLE_KEY, { name: 'h', from: 'header' }];
    const topic = { columns, tombstones: 'keep', keyFormat: 'text' };
    const { letter } = convert(topic, { key: hex('000000ff'), value, headers: [['h', 'x']] });
    const [event] = deadLettersIn(letter);
    const row = outcomeOf(converterFor({ ...topic, keyFormat: 'integer' })(event));
    expect([row.k, row.h, row.payload]).toEqual([255, 'x', value ?? undefined]);
  },
);

test('a dead letter keeps what the filter reads, so that a replay tests it again', () => {
  const filter = [
    { from: 'header', path: 'kind', in: ['order'] },
    { from: 'key', notIn: [7] },
  ];
  const replayed = (key) => {
    const { letter } = convert(
      { filter },
      { key: hex(key), value: {}, headers: [['kind', 'order']] },
    );
    return outcomeOf(converterFor({ filter, keyFormat: 'integer' })(deadLettersIn(letter)[0]));
  };
  expect([replayed('00000007').skipped, replayed('00000008').payload]).toEqual(['filtered', {}]);
});

test("without a registry, JSON with a schema's header is a row, and other bytes name the key to set", () => {
  const headers = [['__value_schema_id', hex(`01${'00'.repeat(16)}`)]];
  expect(convert({}, { value: { n: 1 }, headers }).payload).toEqual({ n: 1 });
  expect(convert({}, { value: hex('0261'), headers }).reason).toContain('set schemaRegistry');
});

describe("Debezium's envelope", () => {
  const topic = {
    envelope: 'debezium',
    columns: [
      { name: 'id', type: 'INTEGER' },
      { name: 'lsn', type: 'INTEGER', from: 'envelope', path: 'source.lsn' },
    ],
  };
  const source = { ts_ms: 86_400_000, lsn: 42 };

  test.each([
    ['c', null, { id: 1 }, '1'],
    ['u', { id: 1 }, { id: 2 }, '2'],
    ['d', { id: 3 }, null, '3'],
    ['t', null, null, undefined],
  ])('of the operation %s gives the changed row', (op, before, after, id) => {
    const value = { op, before, after, source, ts_ms: 1 };
    expect(convert(topic, { value })).toEqual({
      timestamp: '1970-01-02T00:00:00.000Z',
      cdc_op: op,
      id,
      lsn: '42',
      payload: value,
    });
  });

  test("in Connect's JSON is unwrapped, with its key, and its decimals are exact", () => {
    const struct = (field, ...fields) => ({ type: 'struct', optional: true, field, fields });
    const id = { field: 'id', type: 'int64' };
    const name = 'org.apache.kafka.connect.data.Decimal';
    const price = { field: 'price', type: 'bytes', name, parameters: { scale: '2' } };
    const schema = struct(undefined, struct('after', price), { field: 'op', type: 'string' });
    const columns = [{ name: 'price', type: 'NUMERIC' }, WHOLE_KEY];
    const message = {
      key: { schema: struct(undefined, id), payload: { id: 7 } },
      value: { schema, payload: { after: { price: 'MDk=' }, op: 'c' } },
    };
    expect(convert({ envelope: 'debezium', keyFormat: 'json', columns }, message)).toMatchObject({
      k: { id: 7 },
      price: '123.45',
      payload: { after: { price: '123.45' }, op: 'c' },
    });
  });

  test("of a snapshot with no time takes the message's", () => {
    const value = { op: 'r', after: {}, source: { ts_ms: 0 } };
    expect(convert(topic, { value }).timestamp).toBe('2026-03-10T12:00:00.000Z');
  });

  test.each([
    [{ id: 1 }, 'it has no op'],
    [{ op: 'c', after: '{"id":1}' }, 'after is not a record'],
  ])('is not %j', (value, reason) => {
    expect(convert(topic, { value }).reason).toContain(reason);
  });
});

test.each([
  [{ tombstones: 'keep' }, 'add a column such as { name: kafka_key, from: key }'],
  [{ columns: [{ name: 'id', from: 'key', path: 'id' }] }, 'set keyFormat to json or registry'],
  [{ filter: [{ from: 'key', path: 'id', in: [1] }] }, 'set keyFormat to json or registry'],
  [{ columns: [{ name: 'h', from: 'header', path: '*' }] }, 'set its type to JSON'],
  [{ columns: [{ name: 'op', from: 'envelope' }] }, 'set envelope to debezium'],
  [{ envelope: 'debezium', timeField: 'ts' }, 'whose time is source.ts_ms'],
  [{ envelope: 'debezium', columns: [{ name: 'CDC_OP' }] }, "Debezium's operation"],
  [{ keyFormat: 'registry' }, "set the pipeline's schemaRegistry.url"],
  [{ columnsFromSchema: true }, "set the pipeline's schemaRegistry.url"],
  [{ columns: [WHOLE_KEY] }, 'with keyFormat: text, json or registry'],
  [{ columns: [{ name: 'k', from: 'key' }], hashFields: ['id'] }, 'with keyFormat'],
  [{ keyFormat: 'avro' }, 'write text, json, registry, integer, base64'],
])('the topic %j is refused', (topic, remedy) => {
  expect(() => historyWith({}, topic)).toThrow(remedy);
});

test.each(['int64', 'string'])(
  "an unset Protobuf %s gives the row its message's time",
  async (type) => {
    const text = `syntax = "proto3"; message M { ${type} timestamp = 1; }`;
    const decoders = new SchemaDecoders({
      schema: async () => ({ type: 'PROTOBUF', text, references: [] }),
    });
    const row = await converterFor({}, { decoders })(eventOf({ value: hex('000000000100') }));
    expect(JSON.parse(row.line).timestamp).toMatch(/^2026-03-10[T ]12:00:00/);
  },
);

describe('a Protobuf dead letter that the field lists have shaped', () => {
  const text = 'syntax = "proto3"; message M { int64 timestamp = 1; string n = 2; }';
  const decoders = new SchemaDecoders({
    schema: async () => ({ type: 'PROTOBUF', text, references: [] }),
  });

  /** The message has no time, and its `n` is "x", which fits the column only once that is a STRING. */
  async function replayed(message, otherColumns = []) {
    const converterWith = (type) =>
      converterFor(
        { excludeFields: ['email'], columns: [{ name: 'n', type }, ...otherColumns] },
        { decoders },
      );
    const { letter } = await converterWith('INTEGER')(eventOf(message));
    expect(JSON.parse(letter)).toMatchObject({ shaped: true });
    const converted = await converterWith('STRING')(deadLettersIn(letter)[0]);
    expect(converted).toHaveProperty('line');
    return JSON.parse(converted.line);
  }

  test("is replayed with its message's time if its own was not set", async () => {
    const row = await replayed({ value: hex('000000000100120178') });
    expect(row.timestamp).toMatch(/^2026-03-10[T ]12:00:00/);
  });

  test('is not decoded again if a column has kept the header that names its schema', async () => {
    const message = { value: hex('120178'), headers: [['__value_schema_id', hex('000000000100')]] };
    const column = { name: 'schema_id', from: 'header', path: '__value_schema_id' };
    expect(await replayed(message, [column])).toMatchObject({ n: 'x' });
  });
});

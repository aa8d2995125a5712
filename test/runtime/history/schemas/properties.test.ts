import avsc from 'avsc';
import fc from 'fast-check';
import { parse } from 'lossless-json';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { parseEvent } from '../../../../runtime/history/event-json.ts';
import { fromConnectJson } from '../../../../runtime/history/schemas/connect-json.ts';
import type { Decoded } from '../../../../runtime/history/schemas/fields.ts';
import { columnsOf, decoderOf, expectJsonOrRefusal, hex } from './support.ts';

const SEEDED = { seed: 18, numRuns: 200 };

const int64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }));
const bytes = fc.uint8Array().map((array) => Buffer.from(array));
const instant = fc.date({
  min: new Date('0001-01-01'),
  max: new Date('9999-12-31T23:59:59.999Z'),
  noInvalidDate: true,
});

const VALUES = fc.record({
  int: fc.integer(),
  long: fc.oneof(int64, fc.maxSafeInteger().map(BigInt)),
  float: fc.float(),
  double: fc.double(),
  text,
  bytes,
  instant,
  micros: fc.nat(999),
  unscaled: fc.bigInt(1n - 10n ** 38n, 10n ** 38n - 1n),
  counts: fc.dictionary(
    fc.string().map((key) => `k${key}`),
    fc.integer(),
    { noNullPrototype: true },
  ),
});
type Values = typeof VALUES extends fc.Arbitrary<infer Value> ? Value : never;

const twosComplement = (value: bigint) =>
  hex(BigInt.asUintN(128, value).toString(16).padStart(32, '0'));

/** The JSON says what was written, and every value fits its column. */
function expectValues(decoded: Decoded, values: Values) {
  const event = JSON.parse(decoded.json);
  const exact = parse(decoded.json) as Record<string, unknown>;
  expect(event.int).toBe(values.int);
  expect(String(exact.long)).toBe(String(values.long));
  expect(Math.fround(event.float)).toBe(values.float);
  expect(Number(event.double)).toBe(values.double);
  expect(event.text).toBe(values.text);
  expect(Buffer.from(event.bytes, 'base64')).toEqual(values.bytes);
  const [, seconds, fraction = ''] = /^(.{19})(?:\.(\d+))?Z$/.exec(event.instant) ?? [];
  expect(`${seconds}.${fraction.padEnd(6, '0')}`).toBe(
    values.instant.toISOString().slice(0, -1) + String(values.micros).padStart(3, '0'),
  );
  expect(event.decimal).toMatch(/^-?(0|[1-9]\d*)\.\d{9}$/);
  expect(BigInt(event.decimal.replace('.', ''))).toBe(values.unscaled);
  expect(event.counts).toEqual(values.counts);
  expect(columnsOf(decoded)).toMatchObject({
    long: `"${values.long}"`,
    decimal: `"${event.decimal}"`,
  });
}

const AVRO = {
  type: 'record',
  name: 'Event',
  fields: Object.entries({
    int: 'int',
    long: 'long',
    float: 'float',
    double: 'double',
    text: ['null', 'string'],
    bytes: 'bytes',
    instant: { type: 'long', logicalType: 'timestamp-micros' },
    decimal: { type: 'bytes', logicalType: 'decimal', precision: 38, scale: 9 },
    counts: { type: 'map', values: 'int' },
    more: { type: 'array', items: ['null', 'Event'] },
  }).map(([name, type]) => ({ name, type })),
};

const bigLong = avsc.types.LongType.__with({
  fromBuffer: (buffer: Buffer) => buffer.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (a: bigint, b: bigint) => Number(a - b),
});
const avroWriter = avsc.Type.forSchema(AVRO as avsc.Schema, {
  typeHook: (schema) => ((schema as { type?: string }).type === 'long' ? bigLong : undefined),
});
const asAvro = (values: Values) =>
  avroWriter.toBuffer({
    ...values,
    instant: BigInt(values.instant.getTime()) * 1000n + BigInt(values.micros),
    decimal: twosComplement(values.unscaled),
    more: [null],
  });

const PROTO = `syntax = "proto3"; import "google/protobuf/timestamp.proto";
  import "confluent/type/decimal.proto"; import "google/protobuf/any.proto";
  import "google/protobuf/struct.proto";
  message Event { int32 int = 1; int64 long = 2; optional float float = 3; optional double double = 4;
    string text = 5; bytes bytes = 6; google.protobuf.Timestamp instant = 7;
    confluent.type.Decimal decimal = 8 [(confluent.field_meta) = {
      params: [{ key: "precision", value: "38" }, { key: "scale", value: "9" }] }];
    map<string, sint32> counts = 9; repeated Event more = 10; google.protobuf.Any any = 11;
    google.protobuf.Value value = 12; }`;

const protoRoot = protobuf.parse(PROTO).root;
for (const file of ['timestamp', 'any', 'struct'])
  protoRoot.addJSON(protobuf.common.get(`google/protobuf/${file}.proto`)?.nested ?? {});
protobuf.parse(
  'syntax = "proto3"; package confluent.type; message Decimal { bytes value = 1; int32 scale = 3; }',
  protoRoot,
);
const protoWriter = protoRoot.lookupType('Event');

function asProtobuf(values: Values) {
  const seconds = Math.floor(values.instant.getTime() / 1000);
  const message = protoWriter.fromObject({
    ...values,
    long: String(values.long),
    instant: { seconds, nanos: values.instant.getUTCMilliseconds() * 1e6 + values.micros * 1000 },
    decimal: { value: twosComplement(values.unscaled), scale: 9 },
    more: [{}],
    any: { type_url: 't/Event', value: hex('0801') },
    value: { listValue: { values: [{ stringValue: values.text }] } },
  });
  return Buffer.concat([hex('00'), protoWriter.encode(message).finish()]);
}

const FORMATS = [
  { type: 'AVRO', schema: AVRO, write: asAvro },
  { type: 'PROTOBUF', schema: PROTO, write: asProtobuf },
] as const;

test.each(FORMATS)("$type gives back what its library's encoder wrote", async (format) => {
  const decode = await decoderOf(format.type, format.schema);
  fc.assert(
    fc.property(VALUES, (values) => expectValues(decode(format.write(values)), values)),
    SEEDED,
  );
});

/** The messages with a few bytes changed, and sometimes cut short. */
const damaged = (messages: readonly Buffer[]) =>
  fc
    .tuple(
      fc.constantFrom(...messages),
      fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 }),
      fc.option(fc.nat(200), { freq: 2, nil: undefined }),
    )
    .map(([message, changes, length]) => {
      const copy = Buffer.from(message);
      for (const [at, byte] of changes) copy[at % copy.length] = byte;
      return copy.subarray(0, length);
    });

const JSON_SCHEMA = {
  type: 'object',
  properties: {
    int: { type: 'integer', 'connect.type': 'int32', title: 'io.debezium.time.Date' },
    instant: { type: 'string', format: 'date-time' },
  },
};
const asJson = ({ int, instant, text, counts }: Values) =>
  Buffer.from(JSON.stringify({ int, instant, text, counts }));

test.each([...FORMATS, { type: 'JSON', schema: JSON_SCHEMA, write: asJson } as const])(
  'any bytes give $type JSON or a dead letter',
  async ({ type, schema, write }) => {
    const decode = await decoderOf(type, schema);
    const messages = fc.sample(VALUES, { ...SEEDED, numRuns: 20 }).map(write);
    const inputs = fc.sample(fc.oneof(bytes, damaged(messages)), { ...SEEDED, numRuns: 1500 });
    const outcomes = inputs.map((input) => expectJsonOrRefusal(() => decode(input)));
    expect(new Set(outcomes)).toEqual(new Set([true, false]));
  },
);

test('any payload gives Connect JSON that fits its column, or a dead letter', () => {
  const parameters = { scale: '2', 'connect.decimal.precision': '10' };
  const schemas = fc.constantFrom(
    ...['int8', 'int64', 'double', 'boolean', 'string'].map((type) => ({ type })),
    { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters },
    { type: 'struct', name: 'io.debezium.data.VariableScaleDecimal' },
    { type: 'int64', name: 'io.debezium.time.MicroTime' },
    { type: 'map', keys: { type: 'int32' }, values: { type: 'array', items: null } },
  );
  const payloads = fc.oneof(
    fc.json({ maxDepth: 2 }),
    int64.map(String),
    fc.base64String().map((s) => `"${s}"`),
  );
  const outcomes = fc
    .sample(fc.tuple(schemas, payloads), { ...SEEDED, numRuns: 600 })
    .map(([schema, payload]) => {
      const struct = JSON.stringify({ type: 'struct', fields: [{ ...schema, field: 'v' }] });
      const { event } = parseEvent(
        Buffer.from(`{"schema":${struct},"payload":{"v":${payload}}}`),
        true,
      );
      const decode = () => fromConnectJson(event) as Decoded;
      return expectJsonOrRefusal(decode) && 'v' in columnsOf(decode());
    });
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
});

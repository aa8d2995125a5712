import { expect, test } from 'vitest';
import { parseEvent } from '../../../../runtime/history/event-json.ts';
import { fromConnectJson } from '../../../../runtime/history/schemas/connect-json.ts';
import type { Decoded } from '../../../../runtime/history/schemas/fields.ts';
import { columnsOf, refusalOf } from './support.ts';

const unwrap = (text: string) => fromConnectJson(parseEvent(Buffer.from(text), true).event);
const struct = (fields: object) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([field, schema]) => ({ ...schema, field })),
});
const holding = (schema: object, json: string) =>
  unwrap(`{"schema":${JSON.stringify(struct({ v: schema }))},"payload":{"v":${json}}}`) as Decoded;

const DATE = { type: 'int32', name: 'org.apache.kafka.connect.data.Date' };
const decimal = (scale: number, precision?: number) => ({
  type: 'bytes',
  name: 'org.apache.kafka.connect.data.Decimal',
  parameters: { scale: `${scale}`, 'connect.decimal.precision': precision?.toString() },
});

// biome-ignore format: a table
test.each([
  [{ type: 'int64' }, '-9223372036854775808', '-9223372036854775808', 'INTEGER'],
  [{ type: 'double' }, '1.0E-7', '1.0E-7', 'FLOAT'],
  [{ type: 'float' }, '"NaN"', '"NaN"', 'FLOAT'],
  [{ type: 'boolean' }, 'null', 'null', 'BOOLEAN'],
  [{ type: 'bytes' }, '"AP8="', '"AP8="', 'STRING'],
  [DATE, '19782', '"2024-02-29"', 'DATE'],
  [{ type: 'int32', name: 'org.apache.kafka.connect.data.Time' }, '1', '"00:00:00.001"', 'STRING'],
  [{ type: 'int64', name: 'org.apache.kafka.connect.data.Timestamp' }, '-1', '"1969-12-31T23:59:59.999Z"', 'TIMESTAMP'],
  [{ type: 'int64', name: 'io.debezium.time.NanoTimestamp' }, '1700000000123456789', '"2023-11-14T22:13:20.123456789"', 'STRING'],
  [{ type: 'string', name: 'io.debezium.time.ZonedTimestamp' }, '"2024-02-29T01:02:03Z"', '"2024-02-29T01:02:03Z"', 'TIMESTAMP'],
  [{ type: 'double', name: 'io.debezium.time.MicroDuration' }, '1.5', '1.5', 'FLOAT'],
  [decimal(2, 10), '"MDk="', '"123.45"', 'NUMERIC'],
  [decimal(2, 10), '-0.5', '"-0.50"', 'NUMERIC'],
  [decimal(9), '1E-9', '"0.000000001"', 'STRING'],
  [decimal(1), '1.500', '"1.5"', 'STRING'],
  [decimal(1), '1.55', '"1.55"', 'STRING'],
  [decimal(0, 24), '123456789012345678901234', '"123456789012345678901234"', 'NUMERIC'],
  [{ ...struct({}), name: 'io.debezium.data.VariableScaleDecimal' }, '{"scale":3,"value":"MDk="}', '"12.345"', 'STRING'],
  [{ type: 'array', items: DATE }, '[0,null]', '["1970-01-01",null]', 'JSON'],
  [{ type: 'map', keys: { type: 'string' }, values: DATE }, '{"__proto__":0}', '{"__proto__":"1970-01-01"}', 'JSON'],
  [{ type: 'map', keys: DATE, values: { type: 'int8' } }, '[[0,1]]', '[["1970-01-01",1]]', 'JSON'],
  [struct({ a: DATE }), '{"a":0,"extra":[1.10]}', '{"a":"1970-01-01","extra":[1.10]}', 'JSON'],
])('%j gives %s as %s, for a %s column', (schema, written, json, type) => {
  const decoded = holding(schema, written);
  expect(decoded.json).toBe(`{"v":${json}}`);
  expect(decoded.fields[0]?.type).toBe(type);
  expect(() => columnsOf(decoded)).not.toThrow();
});

// biome-ignore format: a table
test.each([
  [{ type: 'int8' }, '128', 'v: it is not an integer of 8 bits'],
  [{ type: 'string' }, '{}', 'v: it is not a string'],
  [{ type: 'map', keys: { type: 'string' }, values: DATE }, '{"secret":"secret"}', 'v: it is not an integer of 32 bits'],
  [decimal(2), '"1.5"', 'v: a decimal is neither base64 nor a number'],
  [decimal(2), '1e-999999999', 'v: a decimal has over 2000 digits'],
  [{ type: 'array', items: decimal(2000) }, `[${Array(3000).fill('""')}]`, 'v: too large: as JSON it has over 4194304 bytes'],
  [{ type: 'array' }, '[]', 'a part of the schema is missing'],
  [{ type: 'secret' }, '1', "a part of the schema is none of Connect's types"],
])('refuses a bad %j', (schema, json, reason) => {
  expect(refusalOf(() => holding(schema, json))).toBe(`cannot be read with its Connect schema: ${reason}`);
});

test('gives the same fields for each message of a schema', () => {
  const { fields } = holding(struct({ a: DATE }), 'null');
  expect(fields).toEqual([{ name: 'v', type: 'JSON', fields: [{ name: 'a', type: 'DATE' }] }]);
  expect(holding(struct({ a: DATE }), '{}').fields).toBe(fields);
});

test('unwraps a scalar, and a payload that has no schema', () => {
  expect(unwrap('{"schema":{"type":"int32"},"payload":5}')).toEqual({ json: '5', fields: [] });
  expect(unwrap('{"schema":null,"payload":{"a":1.0}}')?.json).toBe('{"a":1.0}');
});

test.each([
  '{"payload":{}}',
  '{"schema":{"type":"struct"},"data":{}}',
  '{"schema":"iglu:com.acme/event/jsonschema/1-0-0","payload":{}}',
  '{"schema":{"type":"object"},"payload":{}}',
  '{"schema":{"type":"string"},"payload":"","id":1}',
])('leaves %s alone', (text) => {
  expect(unwrap(text)).toBeUndefined();
});

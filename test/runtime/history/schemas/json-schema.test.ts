import { describe, expect, test } from 'vitest';
import { columnsOf, decoderOf, hex, refusalOf } from './support.ts';

const DRAFTS = {
  4: 'http://json-schema.org/draft-04/schema#',
  6: 'http://json-schema.org/draft-06/schema#',
  7: 'http://json-schema.org/draft-07/schema#',
  2019: 'https://json-schema.org/draft/2019-09/schema',
  2020: 'https://json-schema.org/draft/2020-12/schema',
};

const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const optional = (schema: object) => ({ oneOf: [{ type: 'null' }, schema] });

async function decoding(schema: unknown, references = {}) {
  const decode = await decoderOf('JSON', schema, references);
  return (text: string) => decode(Buffer.from(text));
}

test("passes on the message's own text, in one line", async () => {
  const decode = await decoding({ type: 'object' });
  const text = '{"id": 9007199254740993,\r\n"price":1.10,"__proto__":{}}\n';
  expect(decode(text).json).toBe('{"id": 9007199254740993, "price":1.10,"__proto__":{}}');
  expect((await decoding({ type: 'string' }))('"key"')).toEqual({ json: '"key"', fields: [] });
});

// biome-ignore format: a table
test.each([
  [{ type: 'integer' }, '9223372036854775807', 'INTEGER'],
  [{ type: 'integer', maximum: 2 ** 64 }, '18446744073709551615', 'NUMERIC'],
  [{ type: ['number', 'null', 'integer'] }, '1.5', 'FLOAT'],
  [{ type: 'number', multipleOf: 0.01 }, '19.99', 'FLOAT'],
  [optional({ type: 'boolean' }), 'true', 'BOOLEAN'],
  [{ enum: ['a', null] }, '"a"', 'STRING'],
  [{ enum: [1, 2 ** 53] }, '9007199254740993', 'INTEGER'],
  [{ enum: [1, 1.5] }, '1.5', 'FLOAT'],
  [{ type: 'string', pattern: '^a\\-\\_$', format: 'email' }, '"a-_"', 'STRING'],
  [{ type: 'string', format: 'date-time' }, '"2024-02-29T01:02:03+01:00"', 'TIMESTAMP'],
  [{ allOf: [{ type: 'string' }, { format: 'date' }] }, '"2024-02-29"', 'DATE'],
  [{ type: ['string', 'integer'] }, '1', 'JSON'],
  [{ anyOf: [{ type: 'string' }, { type: 'array' }] }, '[]', 'JSON'],
  [{ type: 'array', uniqueItems: true }, '[9007199254740992,9007199254740993]', 'JSON'],
  [{ id: 'old', $async: true, nullable: true }, '{}', 'JSON'],
])('%j takes %s, for a %s column', async (schema, json, type) => {
  const decoded = (await decoding(object({ id: schema })))(`{"id":${json}}`);
  expect(decoded).toEqual({ json: `{"id":${json}}`, fields: [{ name: 'id', type }] });
  expect(() => columnsOf(decoded)).not.toThrow();
});

describe('a message', () => {
  const SCHEMA = object(
    {
      at: { type: 'string', format: 'date-time' },
      scores: optional({ type: 'object', additionalProperties: { type: 'integer' } }),
      price: { multipleOf: 0.01 },
    },
    { additionalProperties: false },
  );

  test.each([
    ['{"secret', 'it is not JSON'],
    ['{} {}', 'it is not JSON'],
    ['{"at":"\\ud800"}', 'it has half of a surrogate pair'],
    [`${'['.repeat(101)}${']'.repeat(101)}`, 'nested past 100 levels'],
    ['{"secret":1}', 'a value must NOT have additional properties (#/additionalProperties)'],
    ['{"at":"secret"}', 'a value must match format "date-time" (#/properties/at/format)'],
    [
      '{"price":0.015}',
      'a value must pass "multipleOf" keyword validation (#/properties/price/multipleOf)',
    ],
    [
      '{"scores":{"secret":"secret"}}',
      'a value must be integer (#/properties/scores/oneOf/1/additionalProperties/type)',
    ],
  ])('is refused without being quoted (%#)', async (text, reason) => {
    const decode = await decoding(SCHEMA);
    expect(refusalOf(() => decode(text))).toBe(`cannot be read with schema 7: ${reason}`);
  });

  test('is refused if it is not UTF-8', async () => {
    const decode = await decoderOf('JSON', true);
    expect(refusalOf(() => decode(hex('22 ff 22')))).toContain('not UTF-8');
  });
});

describe('a schema', () => {
  test.each([
    [4, { minimum: 1, exclusiveMinimum: true }, '2', '1'],
    [6, { exclusiveMinimum: 1 }, '2', '1'],
    [7, { $ref: '#/definitions/n', maximum: 0, definitions: { n: { minimum: 1 } } }, '1', '0'],
    [2019, { properties: { a: true }, unevaluatedProperties: false }, '{"a":1}', '{"b":1}'],
    [2020, { prefixItems: [{ type: 'string' }], items: false }, '["a"]', '["a",1]'],
  ] as const)('is read by draft %d', async (draft, schema, good, bad) => {
    const decode = await decoding({ $schema: DRAFTS[draft], ...schema });
    expect(decode(good).json).toBe(good);
    expect(refusalOf(() => decode(bad))).toContain('a value must');
  });

  test('gives no time column where its draft leaves formats unchecked', async () => {
    const at = { type: 'string', format: 'date-time' };
    const decode = await decoding(object({ at }, { $schema: DRAFTS[2020] }));
    expect(decode('{"at":"soon"}').fields).toEqual([{ name: 'at', type: 'STRING' }]);
  });

  test.each([
    ['no id', {}, 'user.json', {}],
    ['an id', { $id: 'https://example.com/order' }, 'user.json', {}],
    ['two ids', { $id: 'https://example.com/order' }, 'user.json', { $id: 'urn:shop:user' }],
    ['a full name', { $id: 'https://example.com/order' }, 'https://example.com/user.json', {}],
    [
      'old ids',
      { $schema: DRAFTS[4], id: 'https://example.com/order' },
      'https://example.com/user.json',
      {},
    ],
  ])('follows references, with %s', async (_, root, name, more) => {
    const user = object(
      { age: { $ref: '#/definitions/age' }, boss: { $ref: '#' } },
      { definitions: { age: { type: 'integer' } }, ...more },
    );
    const order = object(
      { user: { $ref: './user.json' }, age: { $ref: 'user.json#/definitions/age' } },
      root,
    );
    const decode = await decoding(order, { [name]: user });
    const age = { name: 'age', type: 'INTEGER' };
    expect(decode('{}').fields).toEqual([
      { name: 'user', type: 'JSON', fields: [age, { name: 'boss', type: 'JSON' }] },
      age,
    ]);
    expect(refusalOf(() => decode('{"user":{"boss":{"age":""}}}'))).toContain('must be integer');
  });

  test('fetches no reference that the registry lacks', async () => {
    const decode = await decoding({ $ref: 'https://example.invalid/user.json' });
    expect(refusalOf(() => decode('{}'))).toContain(
      'cannot be compiled: it refers to https://example.invalid/user.json',
    );
  });

  test('that never ends makes dead letters', async () => {
    const decode = await decoding({ allOf: [{ $ref: '#' }] });
    expect(refusalOf(() => decode('{}'))).toContain('without end');
  });

  test("has the logical types that Confluent's converter marks", async () => {
    const marked = (type: string, connect: string, title: string, more = {}) => ({
      type,
      title,
      'connect.type': connect,
      ...more,
    });
    const decimal = (type: string) =>
      marked(type, 'bytes', 'org.apache.kafka.connect.data.Decimal', {
        'connect.parameters': { scale: '2', 'connect.decimal.precision': '20' },
      });
    const decode = await decoding(
      object({
        day: optional(marked('integer', 'int32', 'io.debezium.time.Date')),
        times: {
          type: 'array',
          items: marked('integer', 'int64', 'io.debezium.time.NanoTimestamp'),
        },
        bytes: decimal('string'),
        number: decimal('number'),
        rate: object({}, { title: 'io.debezium.data.VariableScaleDecimal' }),
      }),
    );
    const { json, fields } = decode(`{"day":1,"times":[1700000000123456789],"bytes":"+w==",
      "number":123456789012345678.9,"rate":{"scale":1,"value":"BQ=="},"id":9007199254740993}`);
    expect(json).toBe(
      '{"day":"1970-01-02","times":["2023-11-14T22:13:20.123456789"],"bytes":"-0.05","number":"123456789012345678.90","rate":"0.5","id":9007199254740993}',
    );
    expect(fields.map(({ type }) => type)).toEqual([
      'DATE',
      'JSON',
      'NUMERIC',
      'NUMERIC',
      'STRING',
    ]);
  });
});

// biome-ignore format: a table
test.each([
  [{ format: 'date-time' }, '"9999-12-31T23:59:59-05:00"', '"9999-12-31 late"'],
  [{ format: 'date-time' }, '"0001-01-01T00:00:00+01:00"', '"0001-01-01 early"'],
  [{ pattern: '^[\\p{L}\\-\\ ]+$' }, '"Zoë A"', '"R2"'],
  [{ pattern: '^[\\w-.]+$' }, '"a-b.c"', '"a b"'],
  [{ type: 'string', pattern: '\\A\\p{Alnum}+\\Z' }, '"abc"', '1'],
  [{ type: 'string', pattern: '(?i)^abc$' }, '"ABC"', '1'],
  [{ multipleOf: 2 }, '1772366400000002', '1772366400000001'],
  [{ $ref: '#/components/id', type: 'string' }, '1', '"a"'],
])('%j takes %s and refuses %s', async (schema, good, bad) => {
  const decode = await decoding(object({ v: schema }, { components: { id: { type: 'integer' } } }));
  expect(decode(`{"v":${good}}`).json).toBe(`{"v":${good}}`);
  expect(refusalOf(() => decode(`{"v":${bad}}`))).toContain('a value must');
});

test('an $id may stand twice, in one file or in two', async () => {
  const file = (type: string) => ({
    $id: 'https://example.com/x.json',
    $ref: '#/definitions/v',
    definitions: { v: { type } },
  });
  const decode = await decoding(
    object({
      a: { $ref: 'a.json' },
      b: { $ref: 'b.json' },
      c: { $id: '#/properties/c', type: 'boolean' },
      d: { $id: '#/properties/c', type: 'number' },
    }),
    { 'a.json': file('integer'), 'b.json': file('string') },
  );
  const { fields } = decode('{"a":1,"b":"x","c":true,"d":1.5}');
  expect(fields.map(({ type }) => type)).toEqual(['INTEGER', 'STRING', 'BOOLEAN', 'FLOAT']);
  expect(refusalOf(() => decode('{"b":1}'))).toContain('must be string');
});

test('a union of several types of event gives the columns of each', async () => {
  const decode = await decoding(
    { oneOf: [{ $ref: 'a.json' }, { $ref: 'b.json' }] },
    {
      'a.json': object({ id: { type: 'integer' }, v: { type: 'string' } }, { required: ['v'] }),
      'b.json': object({ id: { type: 'integer' }, v: { type: 'number' }, ok: { type: 'boolean' } }),
    },
  );
  expect(decode('{"v":"a"}').fields).toEqual([
    { name: 'id', type: 'INTEGER' },
    { name: 'v', type: 'JSON' },
    { name: 'ok', type: 'BOOLEAN' },
  ]);
});

test('a reference that is missing is named as the schema names it', async () => {
  const decode = await decoding(object({ a: { $ref: 'a.json' } }));
  expect(refusalOf(() => decode('{}'))).toContain('it refers to a.json, which neither');
});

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
    expect(refusalOf(() => decode('{}'))).toContain("cannot be compiled: can't resolve reference");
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

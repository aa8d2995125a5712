import { python } from './confluent.ts';

// For each format: what the serializer is given, and what the table must then hold. The expected
// values follow docs/schema-types.md, and no code of Firn's has made them.

const [MIN, MAX] = [-(2n ** 63n), 2n ** 63n - 1n];
const UUID = '123e4567-e89b-12d3-a456-426614174000';

export const avroRecord = (name, fields) => ({
  type: 'record',
  name,
  namespace: 'shop',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

const logical = (type, logicalType, more = {}) => ({ type, logicalType, ...more });

/** Each field is its type, the value that is sent, its JSON, its column's type, and that column's value. */
function sample(fields) {
  const pick = (read) =>
    Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, read(field)]));
  return {
    types: pick(([type]) => type),
    sent: pick(([, sent]) => sent),
    payload: pick(([, , json]) => json),
    columns: pick(([, , , column]) => column),
    cells: pick(([, , json, , cell = json]) => cell),
  };
}

// biome-ignore format: a table
const avro = sample({
  lowest: ['long', MIN, MIN, 'INTEGER'],
  highest: [{ type: 'long' }, MAX, MAX, 'INTEGER'],
  past_double: ['long', -(2n ** 53n) - 1n, -9007199254740993n, 'INTEGER'],
  sign_trap: ['long', -(2 ** 52) - 1, -4503599627370497, 'INTEGER'],
  ratio: ['float', 0.1, 0.1, 'FLOAT'],
  endless: ['double', python.float('-inf'), '-Infinity', 'FLOAT', -Infinity],
  paid: ['boolean', true, true, 'BOOLEAN'],
  words: ['string', 'Zoë "❄️"\n\\', 'Zoë "❄️"\n\\', 'STRING'],
  price: [logical('bytes', 'decimal', { precision: 38, scale: 9 }), python.decimal('-99999999999999999999999999999.999999999'), '-99999999999999999999999999999.999999999', 'NUMERIC'],
  cents: [logical('fixed', 'decimal', { name: 'Cents', size: 8, precision: 10, scale: 2 }), python.decimal('-0.50'), '-0.50', 'NUMERIC', '-0.5'],
  tiny: [logical('bytes', 'decimal', { precision: 40, scale: 20 }), python.decimal('1e-20'), '0.00000000000000000001', 'STRING'],
  placed: [logical('long', 'timestamp-micros'), python.datetime('9999-12-31T23:59:59.999999+00:00'), '9999-12-31T23:59:59.999999Z', 'TIMESTAMP'],
  before_1970: [logical('long', 'timestamp-millis'), python.datetime('1970-01-01T00:59:59.999+01:00'), '1969-12-31T23:59:59.999Z', 'TIMESTAMP', '1969-12-31T23:59:59.999000Z'],
  wall_clock: [logical('long', 'local-timestamp-micros'), python.datetime('2026-03-01T12:00:00.000001'), '2026-03-01T12:00:00.000001', 'STRING'],
  born: [logical('int', 'date'), python.date('1900-02-28'), '1900-02-28', 'DATE'],
  closes: [logical('long', 'time-micros'), python.time('23:59:59.999999'), '23:59:59.999999', 'STRING'],
  token: [logical('string', 'uuid'), python.uuid(UUID), UUID, 'STRING'],
  photo: ['bytes', python.bytes('00ff80'), 'AP+A', 'STRING'],
  state: [{ type: 'enum', name: 'State', symbols: ['NEW', 'PAID'] }, 'PAID', 'PAID', 'STRING'],
  note: [['null', 'string'], null, null, 'STRING'],
  code: [['null', 'string', 'long'], MAX, MAX, 'JSON'],
  width: [['int', 'long'], python.branch('long', 1), { '@type': 'long', '@value': 1 }, 'JSON'],
  stock: [{ type: 'map', values: 'long' }, { 'a.b': MIN, '': 0 }, { 'a.b': MIN, '': 0 }, 'JSON'],
  sizes: [{ type: 'array', items: ['null', 'long'] }, [MAX, null], [MAX, null], 'JSON'],
  address: ['shop.Address', { city: 'Oslo', country: { code: 'NO' } }, { city: 'Oslo', country: { code: 'NO' } }, 'JSON'],
});

export const AVRO = {
  ...avro,
  key: { format: 'AVRO', schema: avroRecord('OrderKey', { id: 'long' }), value: { id: MIN } },
  value: {
    format: 'AVRO',
    schema: avroRecord('Order', avro.types),
    references: [
      {
        name: 'shop.Address',
        schema: avroRecord('Address', { city: 'string', country: 'shop.Country' }),
        references: [{ name: 'shop.Country', schema: avroRecord('Country', { code: 'string' }) }],
      },
    ],
    value: avro.sent,
  },
};

// What is sent is in Protobuf's text format. Null leaves the field out.
// biome-ignore format: a table
const protobuf = sample({
  lowest: ['int64', `${MIN}`, MIN, 'INTEGER'],
  highest: ['sint64', `${MAX}`, MAX, 'INTEGER'],
  steady: ['sfixed64', '-9007199254740993', -9007199254740993n, 'INTEGER'],
  unsigned: ['uint64', '18446744073709551615', 2n ** 64n - 1n, 'NUMERIC', '18446744073709551615'],
  below_zero: ['int32', '-1', -1, 'INTEGER'],
  ratio: ['float', '0.1', 0.1, 'FLOAT'],
  unset_count: ['int32', null, 0, 'INTEGER'],
  unset_choice: ['optional int32', null, null, 'INTEGER'],
  zero_choice: ['optional int32', '0', 0, 'INTEGER'],
  words: ['string', '"Zoë \\"❄️\\"\\n"', 'Zoë "❄️"\n', 'STRING'],
  photo: ['bytes', '"\\x00\\xff\\x80"', 'AP+A', 'STRING'],
  state: ['State', 'PAID', 'PAID', 'STRING'],
  stock: ['map<sint32, int64>', `{ key: -1 value: ${MIN} }`, { '-1': MIN }, 'JSON'],
  sizes: ['repeated int64', `[${MAX}, 0]`, [MAX, 0], 'JSON'],
  lines: ['repeated Line', '[{ id: 1 }, {}]', [{ id: 1 }, { id: 0 }], 'JSON'],
  address: ['Address', '{ city: "Oslo" country { code: "NO" } }', { city: 'Oslo', country: { code: 'NO' } }, 'JSON'],
  placed: ['google.protobuf.Timestamp', '{ seconds: -1 nanos: 123456789 }', '1969-12-31T23:59:59.123456789Z', 'TIMESTAMP', '1969-12-31T23:59:59.123456Z'],
  took: ['google.protobuf.Duration', '{ seconds: -1 nanos: -500000000 }', 'PT-1.500S', 'STRING'],
  wrapped: ['google.protobuf.Int64Value', `{ value: ${MAX} }`, MAX, 'INTEGER'],
  extras: ['google.protobuf.Struct', '{ fields { key: "a" value { bool_value: true } } }', { a: true }, 'JSON'],
  born: ['google.type.Date', '{ year: 1900 month: 2 day: 28 }', '1900-02-28', 'DATE'],
  closes: ['google.type.TimeOfDay', '{ hours: 23 minutes: 59 nanos: 1000 }', '23:59:00.000001', 'STRING'],
  price: ['confluent.type.Decimal', '{ value: "\\xcf\\xc7" scale: 2 }', '-123.45', 'STRING'],
});

const importing = (...files) =>
  `syntax = "proto3";\npackage shop;\n${files.map((file) => `import "${file}.proto";\n`).join('')}`;

const PROTO_FILES = {
  'shop/country.proto': `${importing()}message Country { string code = 1; }`,
  'shop/address.proto': `${importing('shop/country')}message Address { string city = 1; Country country = 2; }`,
  'shop/order.proto': `${importing(
    'shop/address',
    ...['timestamp', 'duration', 'wrappers', 'struct'].map((file) => `google/protobuf/${file}`),
    'google/type/date',
    'google/type/timeofday',
    'confluent/type/decimal',
  )}
  message Refund { string why = 1; }
  message Order {
    enum State { NEW = 0; PAID = 1; }
    message Gift { string why = 1; }
    message Line { sint64 id = 1; }
    ${Object.entries(protobuf.types)
      .map(([name, type], at) => `${type} ${name} = ${at + 1};`)
      .join('\n')}
    oneof payment { string card = 100; int64 account = 101; }
  }`,
};

const protoMessage = (message, value) => ({
  format: 'PROTOBUF',
  files: PROTO_FILES,
  message,
  value,
});

export const PROTOBUF = {
  payload: { ...protobuf.payload, card: null, account: 0 },
  columns: { ...protobuf.columns, card: 'STRING', account: 'INTEGER' },
  cells: { ...protobuf.cells, card: null, account: 0 },
  key: protoMessage('shop.Order.Line', `id: ${MIN}`),
  value: protoMessage(
    'shop.Order',
    Object.entries({ ...protobuf.sent, account: '0' })
      .flatMap(([name, text]) => (text === null ? [] : `${name}: ${text}`))
      .join('\n'),
  ),
};

const jsonSchema = (title, properties) => ({
  $schema: 'http://json-schema.org/draft-07/schema#',
  title,
  type: 'object',
  properties,
});

// biome-ignore format: a table
const json = sample({
  lowest: [{ type: 'integer' }, MIN, MIN, 'INTEGER'],
  highest: [{ type: ['integer', 'null'] }, MAX, MAX, 'INTEGER'],
  ratio: [{ type: 'number' }, 7e-10, 7e-10, 'FLOAT'],
  paid: [{ type: 'boolean' }, false, false, 'BOOLEAN'],
  words: [{ type: 'string' }, 'Zoë "❄️"\n🧊', 'Zoë "❄️"\n🧊', 'STRING'],
  placed: [{ type: 'string', format: 'date-time' }, '2026-03-01T12:00:00.000001+01:00', '2026-03-01T12:00:00.000001+01:00', 'TIMESTAMP', '2026-03-01T11:00:00.000001Z'],
  born: [{ type: 'string', format: 'date' }, '1900-02-28', '1900-02-28', 'DATE'],
  state: [{ enum: ['NEW', 'PAID'] }, 'PAID', 'PAID', 'STRING'],
  note: [{ oneOf: [{ type: 'null' }, { type: 'string' }] }, null, null, 'STRING'],
  code: [{ oneOf: [{ type: 'string' }, { type: 'integer' }] }, MAX, MAX, 'JSON'],
  stock: [{ type: 'object', additionalProperties: { type: 'integer' } }, { a: MIN }, { a: MIN }, 'JSON'],
  address: [{ $ref: 'address.json' }, { city: 'Oslo', country: { code: 'NO' } }, { city: 'Oslo', country: { code: 'NO' } }, 'JSON'],
});

export const JSON_SCHEMA = {
  ...json,
  key: {
    format: 'JSON',
    schema: jsonSchema('OrderKey', { id: { type: 'integer' } }),
    value: { id: MIN },
  },
  value: {
    format: 'JSON',
    schema: jsonSchema('Order', json.types),
    references: [
      {
        name: 'address.json',
        schema: jsonSchema('Address', {
          city: { type: 'string' },
          country: { $ref: 'country.json' },
        }),
        references: [
          { name: 'country.json', schema: jsonSchema('Country', { code: { type: 'string' } }) },
        ],
      },
    ],
    value: json.sent,
  },
};

/** The `id` of each sample's key. */
export const KEY_ID = MIN;

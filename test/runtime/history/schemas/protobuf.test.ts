import { readdirSync, readFileSync } from 'node:fs';
import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { unlistedImport } from '../../../../runtime/history/schemas/protobuf/imports.ts';
import { columnsOf, decoderOf, hex, refusalOf } from './support.ts';

const IMPORTS = [
  ...['any', 'duration', 'empty', 'field_mask', 'struct', 'timestamp', 'wrappers'].map(
    (file) => `google/protobuf/${file}`,
  ),
  ...['date', 'timeofday', 'money', 'decimal'].map((file) => `google/type/${file}`),
  'confluent/meta',
  'confluent/type/decimal',
].map((file) => `import "${file}.proto";`);

/** Decodes a message that has these fields. */
async function holding(fields: string, syntax = 'syntax = "proto3";') {
  const decode = await decoderOf(
    'PROTOBUF',
    `${syntax} package shop; ${IMPORTS.join(' ')}
    message Event { ${fields} }
    message Pair { ${syntax.includes('proto2') ? '' : 'int32 a = 1; int32 b = 2;'} }
    enum Suit { option allow_alias = true; NONE = 0; HEARTS = 1; CUPS = 1; }`,
  );
  return (bytes: string) => decode(hex(`00 ${bytes}`));
}

/** A field of bytes with this tag. */
const sized = (tag: string, bytes: string) =>
  tag + Buffer.from(protobuf.Writer.create().bytes(hex(bytes)).finish()).toString('hex');
const text = (tag: string, value: string) => sized(tag, Buffer.from(value).toString('hex'));
const any = (type: string, bytes: string) =>
  sized('0a', text('0a', `t/${type}`) + sized('12', bytes));
const MINUS_ONE = 'ffffffffffffffffff01';
const DECIMAL_OPTIONS = `[(confluent.field_meta) = { params: [
  { key: "precision", value: "10" }, { key: "scale", value: "2" } ] }]`;

// biome-ignore format: a table
const VALUES: [type: string, bytes: string, json: string, column: string][] = [
  ['int32', '', '0', 'INTEGER'],
  ['int32', `08 ${MINUS_ONE}`, '-1', 'INTEGER'],
  ['int32', '08 01 08 02', '2', 'INTEGER'],
  ['sint32', '08 ffffffff0f', '-2147483648', 'INTEGER'],
  ['int64', '08 80808080808080808001', '-9223372036854775808', 'INTEGER'],
  ['uint64', `08 ${MINUS_ONE}`, '18446744073709551615', 'NUMERIC'],
  ['fixed64', '09 ffffffffffffffff', '18446744073709551615', 'NUMERIC'],
  ['float', '0d cdcccc3d', '0.1', 'FLOAT'],
  ['bool', '', 'false', 'BOOLEAN'],
  ['string', '', '""', 'STRING'],
  ['bytes', '0a 02 00ff', '"AP8="', 'STRING'],
  ['optional int32', '', 'null', 'INTEGER'],
  ['optional int32', '08 00', '0', 'INTEGER'],
  ['Suit', '', '"NONE"', 'STRING'],
  ['Suit', '08 01', '"HEARTS"', 'STRING'],
  ['Suit', '08 09', '9', 'STRING'],
  ['Pair', '', 'null', 'JSON'],
  ['Pair', '0a 02 0801 0a 02 1002', '{"a":1,"b":2}', 'JSON'],
  ['Pair', '0a 08 1805 0801 23 0801 24', '{"a":1,"b":0,"@unknown":"GAUjCAEk"}', 'JSON'],
  ['repeated int32', '', '[]', 'JSON'],
  ['repeated int32', '0a 02 0102 08 03 0a 00', '[1,2,3]', 'JSON'],
  ['repeated string', '0a 00 0a 01 61', '["","a"]', 'JSON'],
  ['map<string, int32>', `${sized('0a', `${text('0a', '__proto__')} 1001`)} 0a 00`, '{"__proto__":1,"":0}', 'JSON'],
  ['map<int64, Pair>', `0a 0b 08 ${MINUS_ONE}`, '{"-1":{"a":0,"b":0}}', 'JSON'],
  ['map<bool, Suit>', '0a 04 0801 1000 0a 04 0801 1001', '{"true":"HEARTS"}', 'JSON'],
  ['google.protobuf.Timestamp', '0a 00', '"1970-01-01T00:00:00Z"', 'TIMESTAMP'],
  ['google.protobuf.Timestamp', `0a 0d 08 ${MINUS_ONE} 1001`, '"1969-12-31T23:59:59.000000001Z"', 'TIMESTAMP'],
  ['google.protobuf.Timestamp', '0a 0d 08 ff82d1ffaf07 10 ff93ebdc03', '"9999-12-31T23:59:59.999999999Z"', 'TIMESTAMP'],
  ['google.protobuf.Duration', '0a 08 0801 10 80cab5ee01', '"PT1.500S"', 'STRING'],
  ['google.protobuf.UInt64Value', '', 'null', 'NUMERIC'],
  ['google.protobuf.StringValue', '0a 00', '""', 'STRING'],
  ['google.protobuf.Empty', '0a 00', '{}', 'JSON'],
  ['google.protobuf.FieldMask', sized('0a', text('0a', 'a.b_c') + text('0a', 'd')), '"a.b_c,d"', 'STRING'],
  ['google.protobuf.Struct', sized('0a', sized('0a', text('0a', 'k') + sized('12', sized('32', '0a02 0800 0a02 2001')))), '{"k":[null,true]}', 'JSON'],
  ['google.protobuf.Any', any('shop.Pair', '0801'), '{"@type":"t/shop.Pair","a":1,"b":0}', 'JSON'],
  ['google.protobuf.Any', any('google.protobuf.Duration', '0801'), '{"@type":"t/google.protobuf.Duration","value":"PT1S"}', 'JSON'],
  ['google.protobuf.Any', any('Pair', '0801'), '{"@type":"t/Pair","@bytes":"CAE="}', 'JSON'],
  ['google.type.Date', '0a 07 08e80f 1002 181d', '"2024-02-29"', 'DATE'],
  ['google.type.TimeOfDay', '0a 07 0817 183c 20e807', '"23:00:60.000001"', 'STRING'],
  ['google.type.Decimal', sized('0a', text('0a', '2.50')), '"2.50"', 'STRING'],
  ['google.type.Money', '0a 02 1003', '{"currency_code":"","units":3,"nanos":0}', 'JSON'],
  ['confluent.type.Decimal', '0a 05 0a01fb 1802', '"-0.05"', 'STRING'],
];

test.each(VALUES)('%s reads "%s" as %s, for a %s column', async (type, bytes, json, column) => {
  const decoded = (await holding(`${type} my_value = 1;`))(bytes);
  expect(decoded.json).toBe(`{"my_value":${json}}`);
  expect(decoded.fields[0]?.type).toBe(column);
  expect(() => columnsOf(decoded)).not.toThrow();
});

// biome-ignore format: a table
test.each([
  ['string', '0a 05 61', 'it is cut off, at byte 8'],
  ['string', '0a 02 c328', 'v: a string is not UTF-8, at byte 8'],
  ['string', '08 01', 'v has the wrong wire type, at byte 6'],
  ['int32', '08 8080808010', 'v: an integer has over 32 bits, at byte 12'],
  ['int32', '00 00', 'a field number is out of range, at byte 6'],
  ['int32', '17', 'a field has no valid wire type, at byte 7'],
  ['int32', '13'.repeat(200), 'nested past 100 levels'],
  ['Pair', '0a 01 08 1001', 'v: it is cut off, at byte 9'],
  ['repeated fixed32', '0a 03 010203', 'v: it is cut off, at byte 8'],
  ['google.protobuf.Timestamp', '0a 02 1801', 'v: a field is not in the schema, at byte 8'],
  ['google.protobuf.Timestamp', `0a 0b 10 ${MINUS_ONE}`, 'v: a part of a date or time is out of range, at byte 19'],
  ['confluent.type.Decimal', '0a 06 18 ffffffff07', 'v: a decimal has over 2000 digits'],
])('refuses a bad %s (%#)', async (type, bytes, reason) => {
  const decode = await holding(`${type} v = 1;`);
  expect(refusalOf(() => decode(bytes))).toBe(`cannot be read with schema 7: ${reason}`);
});

describe('a message', () => {
  test('has the last field of a oneof that it sets', async () => {
    const decode = await holding('oneof pick { int32 n = 1; Pair pair = 2; }');
    expect(decode('').json).toBe('{"n":null,"pair":null}');
    expect(decode('12 02 0801 08 00').json).toBe('{"n":0,"pair":null}');
    expect(decode('12 02 0801 08 00 12 02 1002').json).toBe('{"n":null,"pair":{"a":0,"b":2}}');
  });

  test('keeps the zeros of a partial date', async () => {
    expect((await holding('google.type.Date d = 1;'))('0a 04 1002 181d').json).toBe(
      '{"d":"0000-02-29"}',
    );
  });

  test('is read as proto2, with groups and extensions', async () => {
    const decode = await holding(
      `required int32 id = 1; optional int32 n = 2 [default = 5];
      repeated group Part = 3 { optional string s = 1; }
      extensions 10 to 20; extend Event { optional Suit suit = 10; }`,
      'syntax = "proto2";',
    );
    expect(JSON.parse(decode('0801 1b 0a0161 1c 5001').json)).toEqual({
      id: 1,
      n: null,
      part: [{ s: 'a' }],
      '[shop.Event.suit]': 'HEARTS',
    });
    expect(refusalOf(() => decode(''))).toContain('id: it is required and missing');
  });

  test('is read by the features of its edition', async () => {
    const fields = 'int32 a = 1; int32 b = 2 [features.field_presence = IMPLICIT];';
    expect((await holding(fields, 'edition = "2023";'))('').json).toBe('{"a":null,"b":0}');
  });

  test("has the decimals and maps that Confluent's tools write", async () => {
    const decode = await holding(`confluent.type.Decimal price = 1 ${DECIMAL_OPTIONS};
      VariableScaleDecimal rate = 2; repeated .shop.Event.TagsEntry tags = 3;
      confluent.type.Decimal other = 4;
      message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }
      message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; }`);
    const { json, fields } = decode('0a 05 0a0164 1802 12 05 0803 120105 1a 05 0a016b 1001');
    expect(json).toBe('{"price":"1.00","rate":"0.005","tags":{"k":1},"other":null}');
    expect(fields.map(({ type }) => type)).toEqual(['NUMERIC', 'STRING', 'JSON', 'STRING']);
  });

  test('may be recursive, to 100 levels', async () => {
    const decode = await holding('Event next = 1;');
    const chain = (levels: number): string => (levels === 1 ? '' : sized('0a', chain(levels - 1)));
    expect(decode(chain(100)).fields).toEqual([{ name: 'next', type: 'JSON' }]);
    expect(refusalOf(() => decode(chain(101)))).toContain('nested past 100 levels');
  });

  test('cannot make endless JSON of zero values', async () => {
    const decode = await holding(`repeated Event all = 1; int32 ${'n'.repeat(1000)} = 2;`);
    expect(refusalOf(() => decode('0a00'.repeat(5000)))).toContain('too large');
  });
});

describe('a schema', () => {
  const SCHEMA = `syntax = "proto3"; package shop; import "item.proto";
    import "google/protobuf/descriptor.proto"; import "google/api/annotations.proto";
    extend google.protobuf.FieldOptions { string owner = 5000; }
    enum Ignored { ZERO = 0; }
    message First { Item item = 1 [(owner) = "x"]; message Other { message Item { bool b = 1; } } }
    message Second { enum E { Z = 0; } message A { int32 a = 1; } message B { int32 b = 1; } }
    message Rule { google.protobuf.FieldDescriptorProto.Type type = 1; }
    service Shop { rpc Get(First) returns (google.api.HttpBody); }`;
  const ITEM = { 'item.proto': 'syntax = "proto3"; package shop; message Item { int32 id = 1; }' };

  test('has its message named by indexes, in the prefix or the header', async () => {
    const decode = await decoderOf('PROTOBUF', SCHEMA, ITEM);
    expect(decode(hex('00 0a02 0801')).json).toBe('{"item":{"id":1}}');
    expect(decode(hex('02 00')).fields).toBe(decode(hex('00')).fields);
    expect(decode(hex('04 02 02 0801')).json).toBe('{"b":1}');
    expect(decode(hex('0801'), hex('00 00000007 04 02 00')).json).toBe('{"a":1}');
    expect(decode(hex(''), hex('00 00000007')).json).toBe('{"item":null}');
    expect(decode(hex('02 04 0809')).json).toBe('{"type":"TYPE_STRING"}');
    for (const indexes of ['02 06', '04 02 04', '01 00', '02 01'])
      expect(refusalOf(() => decode(hex(indexes)))).toContain('indexes name no message');
  });

  test('may stand for the one file that it imports', async () => {
    const decode = await decoderOf('PROTOBUF', 'import public "item.proto";', ITEM);
    expect(decode(hex('00 0801')).json).toBe('{"id":1}');
  });

  test("may import Protobuf's own long files together", async () => {
    const imports = ['api', 'type', 'any'].map((file) => `import "google/protobuf/${file}.proto";`);
    const decode = await decoderOf(
      'PROTOBUF',
      `syntax = "proto3"; ${imports.join(' ')}
      message E { google.protobuf.Api api = 1; google.protobuf.Field field = 2; }`,
    );
    expect(JSON.parse(decode(hex('00 0a00 1200')).json)).toMatchObject({
      api: { source_context: null, syntax: 'SYNTAX_PROTO2' },
      field: { type_url: '' },
    });
  });

  test('that lacks a reference makes dead letters', async () => {
    const decode = await decoderOf('PROTOBUF', SCHEMA);
    expect(refusalOf(() => decode(hex('00')))).toContain('First.item has the unknown type Item');
  });

  const GOOGLE_TYPES = 'node_modules/google-gax/build/protos/google/type';
  const definitions = (text = '') =>
    JSON.stringify(
      protobuf.parse(text, { keepCase: true }).root.lookup('google.type'),
      (key, value) =>
        key === 'options' ? undefined : key === 'oneofs' ? Object.values(value) : value,
    );

  test.each(readdirSync(GOOGLE_TYPES).filter((file) => file.endsWith('.proto')))(
    "needs no reference to %s, which Firn defines as Google's SDK does",
    (file) => {
      const googles = definitions(readFileSync(`${GOOGLE_TYPES}/${file}`, 'utf8'));
      expect(JSON.parse(definitions(unlistedImport(`google/type/${file}`)))).toEqual(
        JSON.parse(googles),
      );
    },
  );
});

describe('a nested message beside a map', () => {
  const outer = (messages: string) =>
    decoderOf(
      'PROTOBUF',
      `syntax = "proto3"; message Outer { map<string, string> labels = 1; ${messages} }`,
    );
  const CREATED = 'message Created { string email = 1; }';

  test("is found whether or not the producer counts the map's entries", async () => {
    const decode = await outer(CREATED);
    for (const index of ['00', '02'])
      expect(decode(hex(`04 00 ${index} 0a0161`)).json).toBe('{"email":"a"}');
    for (const index of ['04', '01', '03'])
      expect(refusalOf(() => decode(hex(`04 00 ${index}`)))).toContain('name no message');
  });

  test('has one index if it stands before the map', async () => {
    const decode = await decoderOf(
      'PROTOBUF',
      `syntax = "proto3"; package a.b; message Outer {
        message Gift { map<string, string> own = 1 [json_name = "}"]; } // map<a, b>
        ${CREATED} map<string, string> labels = 1; message Late { int32 n = 1; } }`,
    );
    expect(decode(hex('04 00 02 0a0161')).json).toBe('{"email":"a"}');
    for (const index of ['04', '06'])
      expect(decode(hex(`04 00 ${index} 0805`)).json).toBe('{"n":5}');
  });

  test('is not guessed if its index may mean two types', async () => {
    const decode = await outer(`${CREATED} message Deleted { string reason = 1; }`);
    expect(decode(hex('04 00 00 0a0161')).json).toBe('{"email":"a"}');
    expect(refusalOf(() => decode(hex('04 00 02 0a0161')))).toContain(
      'may mean Created or Deleted',
    );
    expect(decode(hex('04 00 04 0a0161')).json).toBe('{"reason":"a"}');
  });
});

test("a group's key is its name in lower case, as in a descriptor", async () => {
  const decode = await holding(
    'optional group MyItem = 1 { optional int32 a = 1; }',
    'syntax = "proto2";',
  );
  expect(decode('0b 0805 0c').json).toBe('{"myitem":{"a":5}}');
});

test("a map's values have lengths in a file of delimited messages", async () => {
  const decode = await holding(
    'repeated Entry m = 1; message Entry { option map_entry = true; string key = 1; Pair value = 2; }',
    'edition = "2023"; option features.message_encoding = DELIMITED;',
  );
  expect(decode(sized('0a', text('0a', 'k') + sized('12', '0805'))).json).toBe(
    '{"m":{"k":{"a":5,"b":null}}}',
  );
});

test("a decimal's options may be named from the root", async () => {
  const decode = await holding(
    `confluent.type.Decimal d = 1 ${DECIMAL_OPTIONS.replace('(', '(.')};`,
  );
  expect(decode('').fields).toMatchObject([{ name: 'd', type: 'NUMERIC' }]);
});

test('an unknown type is blamed on the import that is missing', async () => {
  const decode = await decoderOf(
    'PROTOBUF',
    'syntax = "proto3"; import "a/x.proto"; message M { X x = 1; }',
  );
  expect(refusalOf(() => decode(hex('00')))).toContain("add a/x.proto to the schema's references");
});

import { expect, test } from 'vitest';
import { decoderOf, hex, refusalOf } from './support.ts';

// Each descriptor is what protoc makes of the text beside it.
const PROTO3 = {
  text: `syntax = "proto3"; package s; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
    enum E { NONE = 0; LOW = -1; }
    message M { sint64 a = 1; oneof o { string b = 2; E c = 3; } optional bool d = 4; map<int32, E> e = 5;
      repeated fixed32 f = 6; confluent.type.Decimal g = 7 [(confluent.field_meta) = { params: [
        { key: "precision", value: "5" }, { key: "scale", value: "2" } ] }];
      message N { int32 n = 1; } }`,
  descriptor:
    'CgdtLnByb3RvEgFzGhRjb25mbHVlbnQvbWV0YS5wcm90bxocY29uZmx1ZW50L3R5cGUvZGVjaW1hbC5wcm90byKVAgoBTRIMCgFhGAEgASgSUgFhEg4KAWIYAiABKAlIAFIBYhIUCgFjGAMgASgOMgQucy5FSABSAWMSEQoBZBgEIAEoCEgBUgFkiAEBEhkKAWUYBSADKAsyCy5zLk0uRUVudHJ5UgFlEgwKAWYYBiADKAdSAWYSRgoBZxgHIAEoCzIXLmNvbmZsdWVudC50eXBlLkRlY2ltYWxCH4JEHBIKCgVzY2FsZRIBMhIOCglwcmVjaXNpb24SATVSAWcaOgoGRUVudHJ5EhAKA2tleRgBIAEoBVIDa2V5EhoKBXZhbHVlGAIgASgOMgQucy5FUgV2YWx1ZToCOAEaEQoBThIMCgFuGAEgASgFUgFuQgMKAW9CBAoCX2QqHwoBRRIICgROT05FEAASEAoDTE9XEP///////////wFiBnByb3RvMw==',
};
const PROTO2 = {
  text: `syntax = "proto2";
    message M { required int32 a = 1; optional int32 b = 2 [default = 5];
      optional group G = 3 { optional int32 c = 1; } extensions 9; }
    extend M { optional int32 x = 9; }`,
  descriptor:
    'CgdtLnByb3RvIk8KAU0SDAoBYRgBIAIoBVIBYRIPCgFiGAIgASgFOgE1UgFiEhIKAWcYAyABKAoyBC5NLkdSAWcaEQoBRxIMCgFjGAEgASgFUgFjKgQICRAKOhAKAXgSAi5NGAkgASgFUgF4',
};
const EDITION_2023 = {
  text: `edition = "2023"; option features.field_presence = IMPLICIT;
    message M { int32 a = 1; int32 b = 2 [features.field_presence = EXPLICIT];
      M c = 3 [features.message_encoding = DELIMITED]; }`,
  descriptor:
    'CgdtLnByb3RvIj8KAU0SDAoBYRgBIAEoBVIBYRITCgFiGAIgASgFQgWqAQIIAVIBYhIXCgFjGAMgASgLMgIuTUIFqgECKAJSAWNCBZIDAggCYghlZGl0aW9uc3DoBw==',
};

// biome-ignore format: a table
test.each([
  [PROTO3, '', '{"a":0,"b":null,"c":null,"d":null,"e":{},"f":[],"g":null}'],
  [
    PROTO3,
    '0803 120178 18ffffffffffffffffff01 2000 2a020807 320401000000 3a050a017b1802',
    '{"a":-2,"b":null,"c":"LOW","d":false,"e":{"7":"NONE"},"f":[1],"g":"1.23"}',
  ],
  [PROTO2, '0801 1b08021c 4803', '{"a":1,"b":null,"g":{"c":2},"[x]":3}'],
  [EDITION_2023, '1b08021c', '{"a":0,"b":null,"c":{"a":2,"b":null,"c":null}}'],
])('a descriptor reads message %# as its text does', async ({ text, descriptor }, bytes, json) => {
  const decoded = (await decoderOf('PROTOBUF', descriptor))(hex(`00 ${bytes}`));
  expect(decoded.json).toBe(json);
  expect(decoded).toEqual((await decoderOf('PROTOBUF', text))(hex(`00 ${bytes}`)));
});

test("a descriptor's message indexes count the entries of its maps", async () => {
  const decode = await decoderOf('PROTOBUF', PROTO3.descriptor);
  expect(decode(hex('04 00 02 0805')).json).toBe('{"n":5}');
});

test("a descriptor's required field is required", async () => {
  const decode = await decoderOf('PROTOBUF', PROTO2.descriptor);
  expect(refusalOf(() => decode(hex('00')))).toContain('required and missing');
});

test('a text may import a descriptor', async () => {
  const text = 'syntax = "proto3"; import "m.proto"; message Outer { s.M.N inner = 1; }';
  const decode = await decoderOf('PROTOBUF', text, { 'm.proto': PROTO3.descriptor });
  expect(decode(hex('00 0a02 0805')).json).toBe('{"inner":{"n":5}}');
});

test('a descriptor that is cut short makes dead letters', async () => {
  const decode = await decoderOf('PROTOBUF', PROTO3.descriptor.slice(0, 200));
  expect(refusalOf(() => decode(hex('00')))).toContain('cannot be compiled');
});

test('a descriptor may be saved with a line break at its end', async () => {
  const decode = await decoderOf('PROTOBUF', `${PROTO3.descriptor}\r\n`);
  expect(decode(hex('04 00 02 0805')).json).toBe('{"n":5}');
});

import avsc from 'avsc';
import { describe, expect, test } from 'vitest';
import { columnsOf, decoderOf, hex, refusalOf } from './support.ts';

const record = (name: string, fields: object, more = {}) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  ...more,
});
const holding = (type: unknown) => decoderOf('AVRO', record('Event', { v: type }));
const logical = (type: string, logicalType: string, more = {}) => ({ type, logicalType, ...more });
const connect = (type: string, name: string, more = {}) => ({
  type,
  'connect.name': name,
  ...more,
});
const fixed = (size: number, logicalType: string, more = {}) =>
  logical('fixed', logicalType, { name: 'F', size, ...more });
const decimal = (precision: number, scale: number) =>
  logical('bytes', 'decimal', { precision, scale });

function long(value: bigint | number): string {
  const bytes: number[] = [];
  let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]).toString('hex');
}
const string = (text: string) => long(Buffer.byteLength(text)) + Buffer.from(text).toString('hex');

const SUIT = { type: 'enum', name: 'Suit', symbols: ['HEARTS', 'PIQUÉ'] };
const NULLS = { type: 'array', items: 'null' };
const INTS = { type: 'array', items: 'int' };
const COUNTS = { type: 'map', values: 'int' };
const [A, B] = [record('shop.A', { n: 'int' }), record('shop.B', { n: 'int' })];

// biome-ignore format: a table
const VALUES: [type: unknown, bytes: string, json: string, column: string][] = [
  ['boolean', '01', 'true', 'BOOLEAN'],
  ['int', 'ffffffff0f', '-2147483648', 'INTEGER'],
  ['long', 'feffffffffffffffff01', '9223372036854775807', 'INTEGER'],
  [{ type: 'long' }, 'ffffffffffffffffff01', '-9223372036854775808', 'INTEGER'],
  ['long', long(-(2n ** 52n) - 1n), '-4503599627370497', 'INTEGER'],
  ['long', long(2n ** 53n + 1n), '9007199254740993', 'INTEGER'],
  ['float', 'cdcccc3d', '0.1', 'FLOAT'],
  ['float', '01000000', '1e-45', 'FLOAT'],
  ['float', 'ffff7f7f', '3.4028235e+38', 'FLOAT'],
  ['float', '0000c07f', '"NaN"', 'FLOAT'],
  ['double', '000000000000f0ff', '"-Infinity"', 'FLOAT'],
  ['double', '0000000000000080', '-0.0', 'FLOAT'],
  ['double', '000000000000f043', '1.8446744073709552e+19', 'FLOAT'],
  ['string', string('\ufeff"é\\\n😀\ufffd'), '"\ufeff\\"é\\\\\\n😀\ufffd"', 'STRING'],
  ['bytes', '04 00ff', '"AP8="', 'STRING'],
  [fixed(2, 'unheard-of'), '00ff', '"AP8="', 'STRING'],
  [SUIT, '02', '"PIQUÉ"', 'STRING'],
  [decimal(4, 2), '02 fb', '"-0.05"', 'NUMERIC'],
  [decimal(38, 9), '20 4b3b4ca85a86c47a098a223fffffffff', `"${'9'.repeat(29)}.999999999"`, 'NUMERIC'],
  [decimal(38, 0), '02 01', '"1"', 'STRING'],
  [decimal(12, 10), '02 0a', '"0.0000000010"', 'STRING'],
  [fixed(8, 'decimal', { precision: 18, scale: 2 }), 'ffffffffffffff9c', '"-1.00"', 'NUMERIC'],
  [logical('bytes', 'big-decimal'), '0a 06 00c368 04', '"500.24"', 'STRING'],
  [fixed(16, 'uuid'), '00112233445566778899aabbccddeeff', '"00112233-4455-6677-8899-aabbccddeeff"', 'STRING'],
  [fixed(12, 'duration'), '01000000 02000000 e9030000', '"P1M2DT1.001S"', 'STRING'],
  [logical('int', 'date'), long(-719162), '"0001-01-01"', 'DATE'],
  [logical('int', 'time-millis'), long(3_723_004), '"01:02:03.004"', 'STRING'],
  [logical('long', 'timestamp-millis'), long(-1), '"1969-12-31T23:59:59.999Z"', 'TIMESTAMP'],
  [logical('long', 'timestamp-micros'), long(253402300799999999n), '"9999-12-31T23:59:59.999999Z"', 'TIMESTAMP'],
  [logical('long', 'timestamp-nanos'), long(-(2n ** 63n)), '"1677-09-21T00:12:43.145224192Z"', 'TIMESTAMP'],
  [logical('long', 'local-timestamp-micros'), long(1), '"1970-01-01T00:00:00.000001"', 'STRING'],
  [logical('int', 'timestamp-millis'), long(5), '5', 'INTEGER'],
  [connect('int', 'io.debezium.time.Date'), long(19782), '"2024-02-29"', 'DATE'],
  [connect('long', 'io.debezium.time.MicroTime'), long(-3020399000000), '"-838:59:59.000000"', 'STRING'],
  [connect('long', 'io.debezium.time.Timestamp'), long(1000), '"1970-01-01T00:00:01.000"', 'STRING'],
  [connect('long', 'io.debezium.time.MicroDuration'), long(-500000), '"PT-0.500000S"', 'STRING'],
  [connect('string', 'io.debezium.time.ZonedTimestamp'), string('2024-02-29T01:02:03Z'), '"2024-02-29T01:02:03Z"', 'TIMESTAMP'],
  [connect('bytes', 'org.apache.kafka.connect.data.Decimal', { 'connect.parameters': { scale: '-2' } }), '02 07', '"700"', 'STRING'],
  [record('io.debezium.data.VariableScaleDecimal', { scale: 'int', value: 'bytes' }), '06 04 3039', '"12.345"', 'STRING'],
  [INTS, '04 02 04 01 02 06 00', '[1,2,3]', 'JSON'],
  [COUNTS, `06 ${string('__proto__')} 02 ${string('a')} 04 ${string('a')} 06 00`, '{"__proto__":1,"a":3}', 'JSON'],
  [['null', 'long'], '00', 'null', 'INTEGER'],
  [['null', logical('int', 'date')], '02 00', '"1970-01-01"', 'DATE'],
  [['string', 'long', A], '02 02', '1', 'JSON'],
  [['string', 'double'], '02 000000000000f87f', '{"@type":"double","@value":"NaN"}', 'JSON'],
  [['null', 'string', 'bytes'], '04 02 61', '{"@type":"bytes","@value":"YQ=="}', 'JSON'],
  [['null', A, B], '04 02', '{"@type":"shop.B","n":1}', 'JSON'],
  [['null', A, B], '00', 'null', 'JSON'],
];

test.each(VALUES)('%j reads %s as %s, for a %s column', async (type, bytes, json, column) => {
  const decoded = (await holding(type))(hex(bytes));
  expect(decoded.json).toBe(`{"v":${json}}`);
  expect(decoded.fields[0]?.type).toBe(column);
  expect(() => columnsOf(decoded)).not.toThrow();
});

test.each([
  ['timestamp-millis', 2n ** 63n - 1n, '+292278994-08-17T07:12:55.807Z'],
  ['timestamp-millis', -(2n ** 63n), '-292275055-05-16T16:47:04.192Z'],
  ['timestamp-micros', 253402300800000000n, '+010000-01-01T00:00:00.000000Z'],
])('%s %d is kept whole, and no TIMESTAMP column takes it', async (type, value, text) => {
  const decoded = (await holding(logical('long', type)))(hex(long(value)));
  expect(decoded.json).toBe(`{"v":"${text}"}`);
  expect(refusalOf(() => columnsOf(decoded))).toContain('ISO 8601');
});

// biome-ignore format: a table
test.each([
  ['string', '0a 6162', 'v: it is cut off, at byte 6'],
  ['string', '01', 'v: a length is negative, at byte 6'],
  ['string', '04 c328', 'v: a string is not UTF-8, at byte 6'],
  ['string', '06 eda080', 'v: a string is not UTF-8, at byte 6'],
  ['int', '02 00', 'bytes are left over, at byte 6'],
  ['int', long(2 ** 31), 'v: an int has over 32 bits, at byte 10'],
  ['long', 'ffffffffffffffffff02', 'v: an integer has over 64 bits, at byte 15'],
  ['boolean', '02', 'v: a boolean is neither 0 nor 1, at byte 5'],
  [SUIT, '04', 'v: the enum has no such index, at byte 5'],
  [['null', 'int'], '01', 'v: the union has no such index, at byte 5'],
  [INTS, '01 04 02 00', 'v: a block does not have the size that it states, at byte 7'],
  [{ type: 'map', values: A }, `02 ${string('ada@example.com')}`, 'v.n: it is cut off, at byte 22'],
  [NULLS, `${long(2 ** 40)} 00`, 'v: too large: as JSON it has over 4194304 bytes'],
  [decimal(4, 2), `20 ${'7f'.repeat(16)}`, 'v: a decimal has more digits than its schema allows'],
  [decimal(5000, 0), long(900) + '7f'.repeat(900), 'v: a decimal has over 2000 digits'],
  [logical('bytes', 'big-decimal'), `0e 02 01 ${long(2 ** 30)}`, 'v: a decimal has over 2000 digits'],
])('refuses a bad %j (%#)', async (type, bytes, reason) => {
  const decode = await holding(type);
  expect(refusalOf(() => decode(hex(bytes)))).toBe(`cannot be read with schema 7: ${reason}`);
});

describe('a schema', () => {
  test('may be recursive, to 100 levels', async () => {
    const decode = await decoderOf('AVRO', record('Node', { next: ['null', 'Node'] }));
    const chain = (levels: number) => hex(`${'02'.repeat(levels - 1)}00`);
    expect(decode(chain(2))).toEqual({
      json: '{"next":{"next":null}}',
      fields: [{ name: 'next', type: 'JSON' }],
    });
    expect(decode(chain(100)).fields).toBe(decode(chain(1)).fields);
    expect(refusalOf(() => decode(chain(101)))).toContain('nested past 100 levels');
  });

  test('cannot make endless JSON of no bytes', async () => {
    let type: unknown = record('R0', { ['n'.repeat(1000)]: 'null' });
    for (let n = 1; n < 60; n++) type = record(`R${n}`, { a: type, b: `R${n - 1}` });
    const decode = await decoderOf('AVRO', type);
    expect(refusalOf(() => decode(hex('')))).toContain('too large');
  });

  test('takes types from its references, with their logical types', async () => {
    const money = record('Money', { amount: decimal(9, 2) }, { namespace: 'shop' });
    const order = record('shop.Order', { price: 'Money', tax: { type: 'shop.Money' }, s: 'Suit' });
    const decode = await decoderOf('AVRO', order, { 'shop.Money': money, Suit: SUIT });
    const fields = [{ name: 'amount', type: 'NUMERIC' }];
    expect(decode(hex('02 64 02 05 00'))).toEqual({
      json: '{"price":{"amount":"1.00"},"tax":{"amount":"0.05"},"s":"HEARTS"}',
      fields: [
        { name: 'price', type: 'JSON', fields },
        { name: 'tax', type: 'JSON', fields },
        { name: 's', type: 'STRING' },
      ],
    });
  });

  test('may have defaults and names that avsc refuses', async () => {
    const fields = [
      { name: 'größe', type: ['null', 'int'], default: 0 },
      { name: '__proto__', type: 'long', default: 2 ** 63 },
    ];
    const decode = await decoderOf('AVRO', { type: 'record', name: 'E', namespace: null, fields });
    expect(decode(hex('02 02 04')).json).toBe('{"größe":1,"__proto__":2}');
  });

  test('may be a scalar, as keys are', async () => {
    const key = avsc.Type.forSchema('string').toBuffer('k1');
    expect((await decoderOf('AVRO', '"string"'))(key)).toEqual({ json: '"k1"', fields: [] });
    expect((await decoderOf('AVRO', '"bytes"'))(hex('00ff')).json).toBe('"AP8="');
  });

  test.each([
    ['{', 'JSON'],
    [record('E', { a: 'Missing' }), 'undefined type name: Missing'],
    [{ ...SUIT, symbols: ['A', 'A'] }, 'a name is missing or repeated'],
  ])('that is broken makes dead letters: %j', async (schema, reason) => {
    const decode = await decoderOf('AVRO', schema);
    const refusal = refusalOf(() => decode(hex('00')));
    expect(refusal).toContain('the AVRO schema 7 cannot be compiled');
    expect(refusal).toContain(reason);
  });
});

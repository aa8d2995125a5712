import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_EVENT_BYTES } from '../../../runtime/history/event-json.ts';
import { eventConverter } from '../../../runtime/history/rows.ts';
import { historyWith } from '../../support/config.ts';

const SENT = Date.parse('2026-03-10T12:00:00Z');

const convert = (text, topic = {}, time = SENT) =>
  eventConverter(historyWith({}, topic).topics[0])({
    topic: 'person',
    partition: 2,
    offset: 7,
    time,
    value: Buffer.from(text),
  });

test('a row has the standard columns, and the event as it was sent', () => {
  expect(convert('\ufeff{"id": 9007199254740993,\r\n "ratio": 1.10}').line).toBe(
    '{"timestamp":"2026-03-10T12:00:00.000Z","kafka_topic":"person","kafka_partition":2,"kafka_offset":7,"payload":{"id": 9007199254740993,  "ratio": 1.10}}\n',
  );
});

test("an integer that BigQuery's JSON would round keeps its digits, as a string", () => {
  expect(convert('{"a":18446744073709551615,"b":[18446744073709551616]}').line).toContain(
    '"payload":{"a":18446744073709551615,"b":["18446744073709551616"]}',
  );
});

test.each([
  ['2026-01-31T23:30:00.123456789-01:00', '2026-02-01T00:30:00.123456Z'],
  ['2026-01-31 10:00:00 UTC', '2026-01-31T10:00:00Z'],
  ['2026-01-31T10:00+0530', '2026-01-31T04:30:00Z'],
  ['2026-01-31T10:00:00', '2026-01-31T10:00:00Z'],
  ['2026-01-31', '2026-01-31T00:00:00Z'],
  [1769853600, '2026-01-31T10:00:00.000Z'],
  [1769853600.25, '2026-01-31T10:00:00.250Z'],
  ['1769853600001', '2026-01-31T10:00:00.001Z'],
  [null, '2026-03-10T12:00:00.000Z'],
])('the time %j is %s', (at, timestamp) => {
  expect(
    JSON.parse(convert(JSON.stringify({ meta: { at } }), { timeField: 'meta.at' }).line).timestamp,
  ).toBe(timestamp);
});

test.each([
  ['STRING', '12345678901234567.5', '"12345678901234567.5"'],
  ['INTEGER', '-9223372036854775808', '"-9223372036854775808"'],
  ['INTEGER', '"42"', '"42"'],
  ['INTEGER', '9223372036854775808', undefined],
  ['INTEGER', '1.5', undefined],
  ['NUMERIC', '12345678901234567890.123456789', '"12345678901234567890.123456789"'],
  ['NUMERIC', '0.1234567891', undefined],
  ['FLOAT', '1e3', '1000'],
  ['FLOAT', '""', undefined],
  ['BOOLEAN', 'false', 'false'],
  ['BOOLEAN', '2', undefined],
  ['DATE', '"2026-02-30"', undefined],
  ['JSON', '[1.0,{"a":null}]', '[1.0,{"a":null}]'],
  ['STRING', '{}', undefined],
])('in a %s column, %s is %s', (type, value, encoded) => {
  const result = convert(`{"a":[{"b":${value}}]}`, {
    columns: [{ name: 'c', type, path: 'a.0.b' }],
  });
  if (encoded) expect(result.line).toContain(`"c":${encoded},"payload"`);
  else expect(result.reason).toContain(`does not fit the ${type} column c`);
});

test.each([
  ['{"a":', 'not JSON'],
  ['[1]', 'not a JSON object'],
  [Buffer.from([0x7b, 0xff, 0x7d]), 'not UTF-8'],
  ['{"timestamp":"yesterday"}', 'no usable time: timestamp is "yesterday"'],
  ['{"timestamp":"2026-02-30T00:00:00Z"}', 'no usable time'],
  ['{"timestamp":1769853600000000000}', 'no usable time'],
  ['{"a":1e999}', 'out of range'],
  ['{"a":"\\ud800"}', 'half of a surrogate pair'],
  [`{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 'nested past 100 levels'],
  [`{"a":"${'x'.repeat(MAX_EVENT_BYTES)}"}`, 'too large'],
])('bad event %# is a dead letter', (text, reason) => {
  expect(convert(text).reason).toContain(reason);
});

test('an event with no time, in a message with none, is a dead letter', () => {
  expect(convert('{}', {}, -1).reason).toContain('no usable time');
});

test('any message is one line of JSON or a dead letter', () => {
  const columns = ['STRING', 'INTEGER', 'TIMESTAMP', 'JSON'].map((type) => ({
    name: `a_${type}`,
    path: type,
    type,
  }));
  const keys = fc.constantFrom('timestamp', '__proto__', 'STRING', 'INTEGER', 'TIMESTAMP', 'JSON');
  const messages = fc.oneof(
    fc.uint8Array(),
    fc.dictionary(keys, fc.jsonValue(), { maxKeys: 2 }).map((it) => JSON.stringify(it, null, 1)),
  );
  const convertTyped = eventConverter(historyWith({}, { columns }).topics[0]);
  fc.assert(
    fc.property(messages, (message) => {
      const { line, reason } = convertTyped({
        topic: 't',
        partition: 0,
        offset: 0,
        time: SENT,
        value: Buffer.from(message),
      });
      if (reason) return;
      expect(line.indexOf('\n')).toBe(line.length - 1);
      expect(Date.parse(JSON.parse(line).timestamp)).not.toBeNaN();
    }),
    { seed: 1, numRuns: 2000 },
  );
});

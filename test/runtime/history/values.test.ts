import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { eventConverter } from '../../../runtime/history/rows.ts';
import { historyConfig, historyWith } from '../../support/config.ts';
import { Project } from '../../support/folder.ts';

const convert = (text, topic = {}) =>
  eventConverter(historyWith({}, topic).topics[0])({
    topic: 'person',
    partition: 0,
    offset: 0,
    time: 0,
    value: Buffer.from(text),
  });

/** A member of the event's row, or why it is a dead letter. */
function outcome(text, topic, member = 'c') {
  const { line, reason } = convert(text, topic);
  return line ? JSON.parse(line)[member] : reason;
}

const timeOf = (json, timeFormat = undefined) =>
  outcome(`{"timestamp":${json}}`, { timeFormat }, 'timestamp');
const cellOf = (type, json, format = undefined) =>
  outcome(`{"c":${json}}`, { columns: [{ name: 'c', type, format }] });

test.each([
  ['1772366400.123456', undefined, '2026-03-01T12:00:00.123456Z'],
  ['1772366400.999999999', undefined, '2026-03-01T12:00:00.999999Z'],
  ['1772366400000.001', undefined, '2026-03-01T12:00:00.000001Z'],
  ['1772366400000001', undefined, '2026-03-01T12:00:00.000001Z'],
  ['1.7723664E9', undefined, '2026-03-01T12:00:00.000Z'],
  ['"-315619200000"', undefined, '1960-01-01T00:00:00.000Z'],
  ['0', undefined, '1970-01-01T00:00:00.000Z'],
  ['"2026/3/1 9:05:00.5 +1"', undefined, '2026-03-01T08:05:00.5Z'],
  ['"2026-03-01 04:00:00 America/Los_Angeles"', undefined, '2026-03-01T12:00:00Z'],
  ['2026030112', 'YYYYMMDDHH', '2026-03-01T12:00:00Z'],
  ['45446400000', 'milliseconds', '1971-06-11T00:00:00.000Z'],
  ['-0.000001', 'seconds', '1969-12-31T23:59:59.999999Z'],
  ['253402300799999999', 'microseconds', '9999-12-31T23:59:59.999999Z'],
  ['1772366400123456999', 'nanoseconds', '2026-03-01T12:00:00.123456Z'],
  ['20513', 'days', '2026-03-01T00:00:00.000Z'],
  ['"2026-03-01"', 'seconds', '2026-03-01T00:00:00Z'],
  ['20260301', 'YYYYMMDD', '2026-03-01T00:00:00Z'],
  ['20260301120000123', 'YYYYMMDDHHmmssSSS', '2026-03-01T12:00:00.123Z'],
  ['"01.03.2026 13:00 +0100"', 'DD.MM.YYYY HH:mm Z', '2026-03-01T12:00:00Z'],
])('the time %s with the format %s is %s', (json, format, time) => {
  expect(timeOf(json, format)).toBe(time);
  expect(cellOf('TIMESTAMP', json, format)).toBe(time);
});

test.each([
  '"20260301"',
  '2026030112',
  '202603011200',
  '20260301120000',
  '45446400000',
  '253402300799',
  '-315619200',
  '-315619200000000',
  '1772366400123456789',
  '20513',
  '"01/03/2026"',
])('the time %s is not guessed, and the reason names the key', (json) => {
  expect(timeOf(json)).toMatch(/timestamp is .*set timeFormat/);
  expect(cellOf('TIMESTAMP', json)).toMatch(/column c: .*set the column's format/);
});

test.each([
  ['1772366400000', 'seconds', 'outside the years 1 to 9999'],
  ['"0001-01-01T00:00:00+01:00"', 'iso', 'outside the years 1 to 9999'],
  ['1772366400', 'iso', 'timeFormat is iso'],
  ['"2026-11-01 01:30 America/New_York"', 'iso', 'skip or repeat'],
  ['"2026-11-01 01:30 Mars/Tharsis"', 'iso', 'zone is unknown'],
  ['1.5', 'days', 'timeFormat is days'],
  ['"2026-03-25"', 'YYYY-DD-MM', 'no such time'],
])('the time %s with the format %s is a dead letter', (json, format, reason) => {
  expect(timeOf(json, format)).toContain(reason);
});

test.each([
  ['20513', undefined, '2026-03-01'],
  ['-3653', undefined, '1960-01-01'],
  ['2932896', undefined, '9999-12-31'],
  ['"20260301"', undefined, '2026-03-01'],
  ['1772323200000', undefined, '2026-03-01'],
  ['1772366400', 'seconds', '2026-03-01'],
  ['"03/01/2026"', 'MM/DD/YYYY', '2026-03-01'],
  ['-86400', undefined, "set the column's format"],
  ['260301', undefined, "set the column's format"],
  ['1772366400', undefined, 'has a time of day'],
])('the date %s with the format %s gives %s', (json, format, expected) => {
  expect(cellOf('DATE', json, format)).toContain(expected);
});

test.each([
  [{ timeFormat: 'millis' }, 'is not a time format'],
  [{ timeFormat: 'YYYY-mm-DD' }, 'is not a time format'],
  [{ timeFormat: 'YYYY-MM-DD HH:MM' }, 'is not a time format'],
  [{ columns: [{ name: 'c', format: 'days' }] }, 'only for a TIMESTAMP or DATE'],
  [{ columns: [{ name: 'c', type: 'DATE', formt: 'days' }] }, 'did you mean format?'],
])('the config %j is refused', (topic, problem) => {
  expect(() => historyWith({}, topic)).toThrow(problem);
});

test.each([
  ['INTEGER', '9.223372036854775807E18', '9223372036854775807'],
  ['INTEGER', '"+1200e-2"', '12'],
  ['INTEGER', '"0e999999999999"', '0'],
  ['NUMERIC', '-7.0E-4', '-0.000700000'],
  ['INTEGER', '"007"', '7'],
  ['INTEGER', '-0', '0'],
  ['NUMERIC', '"007.5"', '7.500000000'],
  ['NUMERIC', '".5"', '0.500000000'],
  ['FLOAT', '"9.5"', 9.5],
  ['FLOAT', '"+inf"', 'Infinity'],
  ['FLOAT', '"nan"', 'NaN'],
  ['FLOAT', '-Infinity', '-Infinity'],
  ['BOOLEAN', '"TRUE"', true],
  ['BOOLEAN', '"n"', false],
  ['BOOLEAN', '1', true],
])('a %s column takes %s', (type, json, loaded) => {
  expect(cellOf(type, json)).toBe(loaded);
});

test.each([
  ['INTEGER', '15e-1', 'it has a fraction'],
  ['INTEGER', '"1e999999999999"', 'more than 64 bits'],
  ['NUMERIC', '1e29', 'over 29 digits'],
  ['NUMERIC', '1e-10', 'over 9 decimal places'],
  ['NUMERIC', 'NaN', 'not a number'],
  ['FLOAT', '"1e999"', 'out of range'],
  ['BOOLEAN', '["true"]', 'not true or false'],
])('a %s column refuses %s', (type, json, reason) => {
  expect(cellOf(type, json)).toContain(reason);
});

test('a bare NaN becomes a string in the payload, and text is left alone', () => {
  expect(outcome('{"a":[NaN],"b":"\\"NaN,"}', {}, 'payload')).toEqual({ a: ['NaN'], b: '"NaN,' });
});

test.each([
  ['a.b.c', '{"a.b.c":"x"}', 'x'],
  ['a.b.c', '{"a":{"b.c":"x"},"a.b":{"d":1}}', 'x'],
  ['a.b', '{"a.b":"x","a":{"b":"x"}}', 'x'],
  ['a.b', '{"a.b":"x","a":{"b":"y"}}', expect.stringContaining('a.b is both "y" and "x"')],
  ['a.length', '{"a":[1]}', undefined],
  ['userid', '{"userid":"x","userId":"y"}', 'x'],
  ['région', '{"r\\u00e9gion":"x"}', 'x'],
  ['__proto__.a', '{"__proto__":{"a":"x"}}', 'x'],
])('the path %s in %s', (path, text, expected) => {
  expect(outcome(text, { columns: [{ name: 'c', path }] })).toEqual(expected);
});

test.each([
  [`{"a":${'['.repeat(20_000)}${']'.repeat(20_000)},"a":1}`, 'nested past 100 levels'],
  ['{"a":1e999,"a":1}', 'out of range'],
  ['\0\0\0\0\x07{"a":1}', 'Schema Registry frame'],
  [Buffer.from([0, 0, 1, 0x86, 0xa1, 0xff]), 'with the id 100001'],
  ['[{"a":1},{"a":2}]', 'one JSON array'],
])('bad event %# is named, with and without columns', (text, reason) => {
  expect(convert(text).reason).toContain(reason);
  expect(convert(text, { columns: [{ name: 'a' }] }).reason).toContain(reason);
});

test('brackets in a string are no depth', () => {
  expect(cellOf('STRING', `"\\"${'['.repeat(200)}"`)).toHaveLength(201);
});

const copies = (count) => Array.from({ length: count }, (_, n) => ({ name: `c${n}`, path: 'a' }));

test('a row that BigQuery would refuse for its size', { tags: ['long'] }, () => {
  const { reason } = convert(`{"a":"${'x'.repeat(4e6)}"}`, { columns: copies(25) });
  expect(reason).toContain('the row has over');
});

test("a row past DuckDB's own limit for a line loads", { tags: ['long'] }, async () => {
  const project = new Project();
  project.write('firn.yaml', stringify(historyConfig({}, { columns: copies(10) })));
  project.write('topics/person/a', `{"a":"${'x'.repeat(4e6)}"}\n`);
  expect(await project.run()).toMatchObject({ problems: [], loads: [{ rows: 1 }] });
});

test('a replay loads a time once its format is set', async () => {
  const project = new Project();
  const columns = [{ name: 'ratio', type: 'FLOAT' }];
  project.write('firn.yaml', stringify(historyConfig({}, { columns })));
  project.write('topics/person/a', '{"timestamp":45446400000,"ratio":-Infinity}\n');
  expect((await project.run()).loads).toMatchObject([{ rows: 0, deadLetters: 1 }]);
  project.write('firn.yaml', stringify(historyConfig({}, { columns, timeFormat: 'milliseconds' })));
  expect(await project.ask((it) => it.replay())).toMatchObject({ replayed: 1, left: 0 });
  await project.run();
  expect(
    await project.query('SELECT timestamp, ratio::VARCHAR FROM digital_history.person_events'),
  ).toEqual([['1971-06-11 00:00:00', '-inf']]);
});

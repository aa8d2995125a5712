import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { jsonl, Project } from '../../../support/folder.ts';
import { loadsOf } from '../../../support/world.ts';

const CLEAN =
  '{"event_name":"é\u2028","event_timestamp":1}\n{"event_name":"b","event_timestamp":2}\n';

test('JSONL integers come out as numbers, exactly, and nothing else changes', async () => {
  const project = new Project();
  const params = (value) =>
    `"event_params":[{"key":"id","value":{"string_value":"7","int_value":${value}}},{"key":null,"value":null}]`;
  const unknown =
    '"custom":{"quantity":"5","big":12345678901234567890,"ratio":1.10},"stream_id":"42"';
  project.table(
    'events_20260309.jsonl',
    `{"event_timestamp":"1700000000000001",${params('"-5164663614086310235"')},${unknown}}`,
  );
  await project.run();
  expect(await project.raw()).toEqual([
    `{"event_timestamp":1700000000000001,${params('-5164663614086310235')},${unknown}}`,
  ]);
});

test('user tables have integer fields of their own', async () => {
  const project = new Project();
  project.table(
    'users_20260309.jsonl',
    jsonl({ user_id: '9', audiences: [{ id: '7' }], user_ltv: { sessions: '3' } }),
  );
  await project.run();
  expect(await project.raw('USERS_123')).toEqual([
    '{"user_id":"9","audiences":[{"id":7}],"user_ltv":{"sessions":3}}',
  ]);
});

test('Parquet keeps nulls, nesting and wide integers, in the columns of the connector', async () => {
  const project = new Project();
  await project.parquet(
    'events_20260309.parquet',
    "SELECT 9007199254740993 AS n, NULL::VARCHAR AS gone, [{'key': 'a'}] AS list",
  );
  await project.run();
  const [row] = await project.query('SELECT * FROM ANALYTICS_123');
  expect(row).toEqual([
    '{"n":9007199254740993,"gone":null,"list":[{"key":"a"}]}',
    expect.stringMatching(/^"[0-9a-f-]{36}"$/),
    '2026-03-09',
    true,
  ]);
  expect((await project.query('SELECT column_name FROM (DESCRIBE ANALYTICS_123)')).flat()).toEqual([
    'RAW',
    'RUN_ID',
    'SOURCE_TABLE_DATE',
    'INGESTION_COMPLETE',
  ]);
});

test.each([
  ['a BOM and CRLF', 'jsonl', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['lone CRs', 'jsonl', CLEAN.replaceAll('\n', '\r')],
  ['blank lines and no last newline', 'jsonl', `\n${CLEAN.replace('\n', '\n \n').trimEnd()}`],
  ['UTF-16', 'jsonl', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['gzip', 'jsonl.gz', gzipSync(CLEAN)],
  ["BigQuery's own extension", 'JSON', CLEAN],
])('a file with %s gives the rows of a clean one', async (_, extension, content) => {
  const project = new Project();
  project.table(`events_20260309.${extension}`, content);
  await project.run();
  expect(await project.raw()).toEqual(CLEAN.trimEnd().split('\n').sort());
});

test('tables of one batch keep their own dates and columns', async () => {
  const project = new Project();
  const queries = ['1 AS a', '2 AS a', '3 AS b', '0 AS file_index', '0 AS file_index'];
  for (const [at, query] of queries.entries())
    await project.parquet(`events_2026030${at + 1}.parquet`, `SELECT ${query}`);
  await project.parquet('events_20260309.parquet', 'SELECT 9 AS a');
  await project.run();
  expect(
    (await project.query('SELECT raw FROM ANALYTICS_123 ORDER BY source_table_date')).flat(),
  ).toEqual(['{"a":1}', '{"a":2}', '{"b":3}', '{"file_index":0}', '{"file_index":0}', '{"a":9}']);
});

test('a folder is one table, whose files may differ in format, and identical rows are kept', async () => {
  const project = new Project();
  project.table('events_20260309/a.jsonl', jsonl({ n: 1 }, { n: 1 }));
  project.table('events_20260309/_SUCCESS', '');
  await project.parquet('events_20260309/b.parquet', 'SELECT 1 AS n');
  await project.run();
  expect(await project.raw()).toEqual(['{"n":1}', '{"n":1}', '{"n":1}']);
});

test.each([
  ['jsonl', '{"a":1}\n\n{"a":', /events_20260309\.jsonl, line 3: /],
  ['jsonl', '{"a":1}\n[1]\n', /line 2: not a JSON object/],
  ['jsonl', '{"event_timestamp":"soon"}', /line 1: event_timestamp is "soon", not an integer/],
  ['jsonl', `{"a":${'['.repeat(100_000)}`, /line 1: nested too deeply/],
  ['jsonl', 'x'.repeat(5_100_000), /has a line of over 5000000 characters/],
  ['jsonl', Buffer.from('{"a":"é"}', 'latin1'), /events_20260309\.jsonl is not UTF-8/],
  ['jsonl.gz', gzipSync(CLEAN).subarray(0, 30), /events_20260309\.jsonl\.gz: unexpected end/],
  ['parquet', 'not parquet at all', /events_20260309\.parquet is not a readable Parquet file/],
  ['parquet', '', /events_20260309\.parquet is not a readable Parquet file/],
])('bad file %# fails its table alone, and leaves its rows', async (extension, content, cause) => {
  const project = new Project();
  const good = project.table('events_20260309.jsonl', jsonl({ n: 1 }));
  await project.run();
  rmSync(good);
  project.table(`events_20260309.${extension}`, content);
  project.table('events_20260308.jsonl', jsonl({ n: 2 }));

  const { problems } = await project.run();
  expect(problems).toMatchObject([
    { slice: 'daily/2026-03-09', message: expect.stringMatching(cause) },
  ]);
  expect(await project.raw()).toEqual(['{"n":1}', '{"n":2}']);
});

test('a Parquet file that is damaged behind a sound footer is named', async () => {
  const project = new Project();
  await project.parquet('events_20260308.parquet', 'SELECT 1 AS n');
  const file = await project.parquet(
    'events_20260309/a.parquet',
    'SELECT md5(range::VARCHAR) AS n FROM range(5000)',
  );
  writeFileSync(file, readFileSync(file).fill(0xff, 4, 2000));
  const { problems } = await project.run();
  expect(problems).toMatchObject([
    { message: expect.stringContaining('a.parquet is not a readable') },
  ]);
  expect(await project.raw()).toEqual(['{"n":1}']);
});

test('two files for one table are refused by name', async () => {
  const project = new Project();
  project.table('events_20260309.jsonl', jsonl({ n: 1 }));
  await project.parquet('events_20260309.parquet', 'SELECT 1 AS n');
  expect((await project.run()).problems[0].message).toContain('are both the table events_20260309');
});

test("a file's mtime is its commit time, and no edit of a live table doubles a row", async () => {
  const project = new Project();
  const add = (file, n, time) =>
    project.table(`events_intraday_20260310/${file}.jsonl`, jsonl({ n }), time);
  const run = async () =>
    loadsOf(await project.run('2026-03-10T12:00Z')).map((load) => load.split(/ (.*)/)[1]);
  add('a', 1, '2026-03-10T08:00Z');
  expect(await run()).toEqual(['new']);
  const second = add('b', 2, '2026-03-10T10:00Z');
  expect(await run()).toEqual(['increment']);
  add('copied with its old time', 3, '2026-03-10T09:00Z');
  expect(await run()).toEqual(['count differs']);
  appendFileSync(second, jsonl({ n: 4 }));
  expect(await run()).toEqual(['count differs']);
  expect(await run()).toEqual([]);
  expect(await project.raw('ANALYTICS_INTRADAY_123')).toEqual(
    [1, 2, 3, 4].map((n) => `{"n":${n}}`),
  );
});

test('deleting the warehouse loads everything again; deleting the state loads nothing', async () => {
  const project = new Project();
  project.table('events_20260309.jsonl', jsonl({ n: 1 }));
  await project.run();
  rmSync(project.path('buckets'), { recursive: true });
  expect(loadsOf(await project.run())).toEqual([]);
  rmSync(project.path('warehouse.duckdb'));
  expect(loadsOf(await project.run())).toEqual(['daily/2026-03-09 new']);
});

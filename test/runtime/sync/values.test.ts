import { expect, test } from 'vitest';
import { jsonl } from '../../support/folder.ts';
import { SyncProject } from '../../support/sync.ts';

function declaring(types, content, sync = {}) {
  const project = new SyncProject(sync);
  const schema = Object.entries(types).map(([name, type]) => ({ name, type }));
  project.table('contacts.schema.json', JSON.stringify(schema));
  project.table('contacts.jsonl', content);
  return project;
}

async function synced(project) {
  expect((await project.run()).problems).toEqual([]);
  const query = "SET TimeZone = 'UTC'; SELECT COLUMNS(*)::VARCHAR FROM contacts ORDER BY ALL";
  return project.query(query);
}

test('the spellings that BigQuery loads arrive', async () => {
  const project = declaring(
    { i: 'INTEGER', f: 'FLOAT', b: 'BOOLEAN', n: 'NUMERIC', t: 'TIMESTAMP' },
    `{"i":1e3,"f":"+inf","b":"Y","n":"1.5E-8","t":"2026/03/01 07:00 America/New_York"}
     {"I":"2","f":NaN,"b":"false","n":2,"t":1772366400.5}`,
  );
  expect(await synced(project)).toEqual([
    ['1000', 'inf', 'true', '0.000000015', '2026-03-01 12:00:00+00'],
    ['2', 'nan', 'false', '2.000000000', '2026-03-01 12:00:00.5+00'],
  ]);
});

test.each([
  ['INTEGER', '{"a":1}\n\n{"a":"n/a"}\n{"a":"tbd"}', /row 2 on line 3: a is "n\/a"/],
  ['INTEGER', '{"a":1.5}', /contacts.jsonl, row 1: a is 1.5, which does not fit INTEGER/],
  ['NUMERIC', '{"a":1e-10}', /row 1: a is 1e-10/],
  ['INTEGER', '{"a":1,"A":2}', /row 1: two fields have one name.*a and A/],
])('as %s, %j is refused by field and row', async (type, content, message) => {
  expect(await declaring({ a: type }, content).problem()).toMatch(message);
});

test('a bad value in a field that is not synced does no harm', async () => {
  const project = declaring({ a: 'INTEGER' }, jsonl({ id: 1, a: 'x' }), { fields: ['id'] });
  expect(await synced(project)).toEqual([['1']]);
});

test('a name may have a dot, or letters of any script', async () => {
  const project = new SyncProject({ fields: ['région', 'a.b', '名前'] });
  project.table('contacts.jsonl', jsonl({ région: 'Nord', 'a.b': 1, 名前: { 姓: 'x' } }));
  expect(await synced(project)).toEqual([['Nord', '1', 'x']]);
  expect(await project.columns()).toEqual(['région VARCHAR', 'a.b BIGINT', '名前.姓 VARCHAR']);
});

test('the inner lists of a list of lists are JSON, from either format', async () => {
  const project = new SyncProject();
  await project.parquet('contacts/a.parquet', "SELECT [['red', 'tan'], []] AS tags");
  project.table('contacts/b.jsonl', jsonl({ tags: [['sky']] }));
  expect(await synced(project)).toEqual([['["red","tan"]'], ['["sky"]'], ['[]']]);
});

test('unflattened values are as TO_JSON_STRING writes them', async () => {
  const project = new SyncProject({ flatten: false });
  await project.parquet(
    'contacts/a.parquet',
    `SELECT {b: [unhex('01ff41')], i: [1, 9007199254740993], n: [1.50, 20.00], f: ['nan', '0.5', NULL]::DOUBLE[],
      t: TIMESTAMPTZ '2026-03-01 12:00:00.12Z', d: TIMESTAMP '2026-03-01', r: NULL::STRUCT(a INT)} AS o`,
  );
  project.table('contacts/b.jsonl', jsonl({ o: { b: ['AP8='] } }));
  expect((await synced(project)).map(([text]) => JSON.parse(text))).toEqual([
    { b: ['AP8='], i: [], n: [], f: [], t: null, d: null, r: null },
    {
      b: ['Af9B'],
      i: [1, '9007199254740993'],
      n: ['1.5', 20],
      f: ['NaN', 0.5, null],
      t: '2026-03-01T12:00:00.120Z',
      d: '2026-03-01T00:00:00',
      r: null,
    },
  ]);
});

test('an unflattened record keeps keys that are empty or differ in case', async () => {
  const project = new SyncProject({ flatten: false });
  const first = { o: { userId: 'a' } };
  project.table('contacts.jsonl', jsonl(first));
  await project.run();
  project.table('contacts.jsonl', jsonl(first, { o: { userid: 'b', '': 'c' } }));
  expect(await synced(project)).toEqual([['{"userId":"a"}'], ['{"userid":"b","":"c"}']]);
});

test.each([
  ['90210', "'02134'", /b.parquet has zip as STRING, and the table has it as INTEGER/],
  ['{a: 1}', '{a: [1]}', /b.parquet has zip.a as REPEATED INTEGER/],
  ["TIMESTAMP '2026-01-01'", "TIMESTAMPTZ '2026-01-01'", /as TIMESTAMP, and .* as DATETIME/],
])('%s in one Parquet file and %s in the next are refused', async (first, second, message) => {
  const project = new SyncProject();
  await project.parquet('contacts/a.parquet', `SELECT ${first} AS zip`);
  await project.parquet('contacts/b.parquet', `SELECT ${second} AS zip`);
  expect(await project.problem()).toMatch(message);
});

test("JSONL text is not cast to a Parquet file's type, nor Parquet text rounded", async () => {
  const project = new SyncProject();
  await project.parquet('contacts/a.parquet', "SELECT 90210 AS zip, '1.5' AS n");
  project.table('contacts/b.jsonl', jsonl({ zip: '02134' }));
  expect(await project.problem()).toMatch(/b.jsonl, row 1: zip is "02134"/);
  project.table('contacts/b.jsonl', '');
  project.table('contacts.schema.json', '[{"name":"n","type":"INTEGER"}]');
  expect(await project.problem()).toMatch(/n is "1.5", which does not fit INTEGER/);
});

test('a declared field that the Parquet file lacks is null', async () => {
  const project = new SyncProject({ flatten: false });
  await project.parquet('contacts.parquet', 'SELECT {a: 1} AS o');
  const fields = [{ name: 'b', type: 'INTEGER' }];
  project.table('contacts.schema.json', JSON.stringify([{ name: 'o', type: 'RECORD', fields }]));
  expect(await synced(project)).toEqual([['{"b":null,"a":1}']]);
});

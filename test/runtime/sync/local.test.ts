import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonl } from '../../support/folder.ts';
import { comparable, EVERY_TYPE, nestedTables, referenceFlatten } from '../../support/nested.ts';
import { CONTACTS, SyncProject } from '../../support/sync.ts';

function contacts(sync = {}, rows = CONTACTS) {
  const project = new SyncProject(sync);
  project.table('contacts.jsonl', jsonl(...rows));
  return project;
}
const force = (project) => project.ask((it) => it.reload({ force: true }));
const SPEC = path.join(process.env.FIRN_TEST_DATA ?? '', 'spec/bigquery-connection.txt');

test.skipIf(!existsSync(SPEC))("the spec's two lines give its four rows and six columns", () => {
  const lines = readFileSync(SPEC, 'utf8').split('\n');
  const [head, ...rows] = lines.filter((line) => line.includes('\t')).map((it) => it.split('\t'));
  const project = new SyncProject();
  project.table('contacts.jsonl', lines.filter((line) => line.startsWith('{')).join('\n'));
  expect(project.local('run', 'CONTACTS')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('4 rows'),
  });
  const loaded = JSON.parse(
    project.local('sql', 'SELECT * FROM contacts ORDER BY 1, 3', '--json').stdout,
  );
  expect(loaded.map(Object.entries)).toEqual(
    rows.map((row) => row.map((cell, at) => [head[at], cell])),
  );
});

test('any nested table gives the rows of the reference flattener', async () => {
  await fc.assert(
    fc.asyncProperty(nestedTables, async (table) => {
      const project = contacts({}, table.rows);
      project.table('contacts.schema.json', JSON.stringify(table.schema));
      expect((await project.run()).problems).toEqual([]);
      const { names, rows } = referenceFlatten(table);
      expect((await project.columns()).map((column) => column.split(' ')[0])).toEqual(names);
      expect(comparable(await project.rows())).toEqual(rows);
    }),
    { seed: 6, numRuns: 20 },
  );
}, 60_000);

test('every type arrives exactly, from JSON with a schema', async () => {
  const project = contacts({}, [
    Object.fromEntries(EVERY_TYPE.map(({ name, value }) => [name, value])),
    {},
  ]);
  project.table('contacts.schema.json', JSON.stringify(EVERY_TYPE));
  expect((await project.run()).problems).toEqual([]);
  expect(
    await project.query(
      "SET TimeZone = 'UTC'; SELECT COLUMNS(*)::VARCHAR FROM contacts ORDER BY 1",
    ),
  ).toEqual([EVERY_TYPE.map(({ arrives }) => arrives), EVERY_TYPE.map(() => null)]);
  expect((await project.ask((it) => it.verify({ repair: false }))).differences).toEqual([]);
});

test("Parquet keeps its types, and JSON's are the narrowest that lose nothing", async () => {
  const project = new SyncProject();
  await project.parquet(
    'contacts/a.parquet',
    `SELECT 1.10::DECIMAL(5,2) AS price, TIMESTAMP '2026-01-01' AS local, TIMESTAMPTZ '2026-01-01 00:00:00Z' AS instant, 'nan'::DOUBLE AS odd`,
  );
  project.table(
    'contacts/b.jsonl',
    '{"price":2.25,"n":1,"wide":9007199254740993,"mixed":1}\n{"n":1.5,"wide":0.5,"mixed":"x"}',
  );
  await project.run();
  expect(await project.columns()).toEqual([
    ...['price DECIMAL(38,2)', 'local TIMESTAMP', 'instant TIMESTAMP WITH TIME ZONE', 'odd DOUBLE'],
    ...['n DOUBLE', 'wide DECIMAL(38,9)', 'mixed JSON'],
  ]);
  expect(await project.rows('price, odd, n, wide, mixed')).toEqual([
    ['1.10', 'NaN', null, null, null],
    ['2.25', null, 1, '9007199254740993.000000000', '1'],
    [null, null, 1.5, '0.500000000', '"x"'],
  ]);
});

test.each([
  [
    { fields: ['NAME', 'addresses.city'], filter: 'id != "1"' },
    [
      ['Bo', 'Bath'],
      ['Cy', null],
    ],
  ],
  [
    { fields: ['id', 'addresses.city'], filter: "`addresses`.status = 'previous' OR id = '3'" },
    [
      ['1', 'York'],
      ['3', null],
    ],
  ],
  [
    {
      fields: ['id'],
      filter: String.raw`ARRAY_LENGTH(addresses) > 1 AND name != 'it\'s; --' AND REGEXP_CONTAINS(name, r'^\w')`,
    },
    [['1']],
  ],
  [
    { fields: ['id', 'addresses'], flatten: false, filter: "id = '2'" },
    [['2', '[{"status":"current","city":"Bath"}]']],
  ],
  [{ fields: ['addresses.city'], filter: "`addresses.status` = 'previous'" }, [['York']]],
  [{ filter: 'FALSE' }, []],
])('%j', async (sync, rows) => {
  const project = contacts(sync);
  expect((await project.run()).problems).toEqual([]);
  expect(await project.rows()).toEqual(rows);
});

test.each([
  [{}, [{ 'first name': 'x', id: 1 }], /"first name" cannot be synced.*leave it out/],
  [{}, [{ 'a.b': 1, a: { B: 2 } }], /one name.*a\.b and a\.B/],
  [{ fields: ['id', 'adress'] }, CONTACTS, /no field adress.*id, name, addresses/],
  [{ filter: 'nope = 1' }, CONTACTS, /nope.*check `filter`/],
  [{ fields: ['id'], filter: "addresses.city = 'York'" }, CONTACTS, /read with UNNEST/],
  [
    { filter: String.raw`name = e'\\' OR name = ') OR TRUE OR (name = e\''` },
    CONTACTS,
    /check `filter`/,
  ],
  [{ maxRows: 2 }, CONTACTS, /gives 3 rows, past the limit of 2.*maxRows/],
  [{ maxRows: 3 }, CONTACTS, /gives 4 rows, past the limit of 3/],
  [{ maxBytes: 50 }, CONTACTS, /past the limit of 50 B.*maxBytes/],
  [{ source: 'acme-crm.crm.contact' }, CONTACTS, /no table or view acme-crm.crm.contact /],
])('%j on %j is refused by name', async (sync, rows, message) => {
  const project = contacts(sync, rows);
  expect(await project.problem()).toMatch(message);
  expect(await project.query("FROM duckdb_tables() WHERE table_name = 'CONTACTS'")).toEqual([]);
});

test('the rules and limits apply to what is selected', async () => {
  const project = contacts({ fields: ['id'], filter: 'id > 1', maxRows: 1 }, [
    { id: 1, 'a b': 1, 'A B': 2 },
    { id: 2 },
  ]);
  await project.run();
  expect(await project.rows()).toEqual([['2']]);
});

test('a sync replaces the rows, adds columns, skips an unchanged table and leaves no temporary one', async () => {
  const project = contacts({}, [{ id: 1 }, { id: 1 }]);
  await project.run();
  expect((await project.run()).loads).toEqual([]);
  project.table('contacts.jsonl', jsonl({ tier: 'gold', id: 2 }));
  expect((await project.run()).loads).toMatchObject([{ reason: 'changed', rows: 1 }]);
  expect(await project.rows()).toEqual([['2', 'gold']]);
  project.configure({ fields: ['id'] });
  expect((await project.run()).loads).toMatchObject([{ reason: 'config changed' }]);
  expect(await project.rows()).toEqual([['2', null]]);
  expect(readdirSync(project.path('.firn/temporary'))).toEqual([]);
  expect((await project.ask((it) => it.status())).streams).toMatchObject([
    { sink: 'CONTACTS', rows: 1 },
  ]);
});

test('a changed or dropped column keeps the old rows until a forced reload', async () => {
  const project = contacts({}, [{ id: 1, tier: 'gold' }]);
  await project.run();
  project.table('contacts.jsonl', jsonl({ id: 'x' }));
  expect(await project.problem()).toMatch(
    /id was INTEGER and is now STRING; tier is gone.*reload contacts --force/,
  );
  expect(await project.rows()).toEqual([['1', 'gold']]);
  await force(project);
  expect((await project.run()).problems).toEqual([]);
  expect(await project.columns()).toEqual(['tier VARCHAR', 'id VARCHAR']);
  expect(await project.rows()).toEqual([[null, 'x']]);
});

test('neither a change of flatten nor an old --force lets a column go', async () => {
  const project = contacts({}, [{ id: 1, tier: 'gold', home: { city: 'York' } }]);
  await project.run();
  await project.ask((it) => it.reload({ force: true }), '2026-01-01');
  project.table('contacts.jsonl', jsonl({ id: 1, home: { city: 'York' } }));
  project.configure({ flatten: false });
  expect(await project.problem()).toMatch(/changed: tier is gone \|/);
});

test('a retyping that failed keeps its problem, though its request is cancelled', async () => {
  const project = new SyncProject();
  await project.parquet('contacts.parquet', "SELECT 'soon' AS due");
  await project.run();
  const schema = project.table('contacts.schema.json', '[{"name":"due","type":"DATE"}]');
  const { id } = await force(project);
  expect(await project.problem()).toMatch(/soon/);
  await project.ask(async (it) => ({ cancelled: await it.cancelReload(id) }));
  rmSync(schema);
  expect(await project.problem()).toMatch(/has due as DATE.*--force/);
  await force(project);
  await project.run();
  expect([await project.columns(), await project.rows()]).toEqual([['due VARCHAR'], [['soon']]]);
});

test('Parquet files whose types would round are refused', async () => {
  const project = new SyncProject();
  await project.parquet('contacts/a.parquet', 'SELECT 1 AS price');
  await project.parquet('contacts/b.parquet', 'SELECT 1.5::DOUBLE AS price');
  expect(await project.problem()).toMatch(
    /b.parquet has price as FLOAT, and the table has it as INTEGER/,
  );
});

test('a bad line, a value of the wrong type or a vanished source leaves the rows', async () => {
  const project = contacts({}, [{ id: 1 }]);
  project.table('contacts.schema.json', '[{"name":"id","type":"INT64"}]');
  await project.run();
  project.table('contacts.jsonl', '{"id":2}\n{"id":');
  expect(await project.problem()).toMatch(/contacts.jsonl, line 2/);
  const file = project.table('contacts.jsonl', jsonl({ id: 'two' }));
  expect(await project.problem()).toMatch(/row 1.*two/);
  rmSync(file);
  expect(await project.problem()).toMatch(/no table or view/);
  expect(await project.rows()).toEqual([['1']]);
});

test("someone else's table of the same name is not emptied", async () => {
  const project = contacts();
  await project.query("CREATE TABLE contacts AS SELECT 'theirs' AS id");
  expect(await project.problem()).toMatch(/has rows that this sync did not load/);
  expect(await project.rows()).toEqual([['theirs']]);
});

test('verify finds deleted rows and changed values, and repair fixes them', async () => {
  const project = contacts();
  const problems = async (repair = false) =>
    (await project.ask((it) => it.verify({ repair }))).differences.map(({ problem }) => problem);
  await project.run();
  await project.query(
    `UPDATE contacts SET "addresses.city" = 'Hull' WHERE "addresses.city" = 'Leeds'`,
  );
  expect(await problems()).toEqual(['the values of addresses.city differ']);
  await project.query("DELETE FROM contacts WHERE id = '3'");
  expect(await problems(true)).toEqual(['rows are gone from the sink: 4 were loaded']);
  await project.run();
  expect(await problems()).toEqual([]);
  project.table('contacts.jsonl', jsonl(...CONTACTS.map((it) => ({ ...it, tier: 1 }))));
  expect(await problems()).toEqual(['the source has changed']);
});

test('doctor warns of arrays that multiply, and fails a filter that cannot run', async () => {
  const project = contacts({ filter: 'nope' }, [{ phones: [1, 2], mails: ['a'] }]);
  const { findings } = await project.ask(async (it) => ({ findings: await it.doctor() }));
  expect(findings.filter(({ result }) => result !== 'ok')).toMatchObject([
    { result: 'warning', detail: expect.stringContaining('phones and mails') },
    { result: 'failed', check: 'dry run', detail: expect.stringContaining('nope') },
  ]);
});

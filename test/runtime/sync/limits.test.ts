import { expect, onTestFinished, test, vi } from 'vitest';
import {
  duckdbFlattening,
  GOOGLE_SQL_NAMES,
} from '../../../runtime/adapters/local/sync/dialects.ts';
import { fieldsOf } from '../../../runtime/ports/source.ts';
import { flatten } from '../../../runtime/sync/columns.ts';
import { countQuery } from '../../../runtime/sync/query.ts';
import { duckdb, jsonl } from '../../support/folder.ts';
import { SyncProject } from '../../support/sync.ts';

const upTo = (length) => [...Array(length).keys()];

test.each([
  [undefined, 64_000_000_000],
  ['a.n < 2', 32_000_000],
])('with the filter %s, rows past maxRows are counted and never made', async (filter, rows) => {
  const project = new SyncProject({ maxRows: 1000, filter });
  const numbers = upTo(4000);
  project.table(
    'contacts.jsonl',
    jsonl({ a: numbers.map((n) => ({ n })), b: numbers, c: numbers }),
  );
  expect(await project.problem()).toContain(`gives ${rows} rows, past the limit of 1000`);
});

test('arrays within arrays are counted, and an empty or missing one as one row', async () => {
  const list = (name, fields) => ({ name, type: 'RECORD', mode: 'REPEATED', fields });
  const numbers = (name) => ({ name, type: 'INTEGER', mode: 'REPEATED' });
  const schema = fieldsOf([list('a', [numbers('x'), numbers('y')]), numbers('b')]);
  const from = '(VALUES ([{x: [1, 2], y: [1, 2, 3]}, {x: [], y: NULL}], [1, 2]), ([], NULL))';
  const query = countQuery(flatten(schema, true), undefined, duckdbFlattening);
  const statements = [...GOOGLE_SQL_NAMES, query(`(FROM ${from} AS t (a, b))`)];
  expect(await duckdb(statements.join(';'))).toEqual([[15]]);
});

test('an object keyed by ids is refused by name, or kept whole if it is not flattened', async () => {
  const project = new SyncProject();
  project.table('contacts.jsonl', jsonl(...upTo(2500).map((id) => ({ attrs: { [`k${id}`]: 1 } }))));
  expect(await project.problem()).toMatch(/over 2000 fields.* in attrs.*as JSON/);
  project.configure({ flatten: false });
  expect((await project.run()).problems).toEqual([]);
  expect((await project.rows())[0]).toEqual(['{"k0":1}']);
});

test('a wide table loads in little memory', async () => {
  vi.stubEnv('FIRN_MEMORY_LIMIT', '200MB');
  onTestFinished(() => vi.unstubAllEnvs());
  const project = new SyncProject();
  const columns = upTo(100).map((at) => `'text' AS field_${at}`);
  await project.parquet('contacts.parquet', `SELECT ${columns} FROM range(2500)`);
  expect((await project.run()).loads).toMatchObject([{ rows: 2500 }]);
});

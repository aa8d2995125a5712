import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sliceOfTable } from '../../../../model/kinds/ga4/export-types.ts';
import { GA4_FIELDS } from '../../../../model/kinds/ga4/fields.ts';
import { HOUR_MS, isoTime } from '../../../../model/time.ts';
import { Project } from '../../../support/folder.ts';
import { hasSamples, sampleEvents, samplePath, splitSample } from '../../../support/samples.ts';

test.skipIf(!hasSamples)(
  'the real sample loads row for row, and only once',
  { tags: 'long' },
  async () => {
    const project = new Project();
    await splitSample(project.dataset);
    expect(project.local('run')).toMatchObject({
      status: 0,
      stdout: '123: loaded 24,219 rows from 92 tables\n',
    });

    const source = `SELECT to_json(e)::VARCHAR, strptime(event_date, '%Y%m%d')::DATE FROM ${sampleEvents()} e`;
    const sink = 'SELECT raw::VARCHAR, source_table_date FROM ANALYTICS_123';
    expect(
      await project.query(
        `(${source} EXCEPT ALL ${sink}) UNION ALL (${sink} EXCEPT ALL ${source})`,
      ),
    ).toEqual([]);

    expect(project.local('run')).toMatchObject({ status: 0, stdout: '123: nothing to load\n' });

    // A scheduled check that opened the warehouse would now fail.
    project.write('warehouse.duckdb', 'not a database');
    const later = isoTime(Date.now() + 9 * HOUR_MS);
    expect(await project.ask((it) => it.run({ trigger: 'schedule' }), later)).toMatchObject({
      outcome: 'finished',
      loads: [],
    });
    expect(project.local('status').stdout).toContain('24,219');
  },
);

const integersOf = (fields, prefix = '') =>
  fields.flatMap(({ name, type, fields: inner }) => {
    if (inner) return integersOf(inner, `${prefix}${name}.`);
    return type === 'INTEGER' ? [prefix + name] : [];
  });

test.skipIf(!hasSamples).each([
  ['events', 'events_20260309'],
  ['users', 'users_20260309'],
  ['pseudonymous-users', 'pseudonymous_users_20260309'],
])('the integer fields of %s are those of its published schema', (schema, table) => {
  const fields = JSON.parse(readFileSync(samplePath(`schemas/ga4-${schema}.json`), 'utf8'));
  const integers = GA4_FIELDS[sliceOfTable(table).type].filter(({ type }) => type === 'int');
  expect(integers.map(({ path }) => path).sort()).toEqual(integersOf(fields).sort());
});

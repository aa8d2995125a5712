import { expect, test } from 'vitest';
import { jsonl, Project } from '../../../support/folder.ts';
import { releasedProject } from '../../../support/release.ts';

test('the user tables flatten a property by its name, or by its key if it has none', async () => {
  const project = new Project();
  const user_properties = [
    { key: 'slot_01', value: { string_value: 'gold', user_property_name: 'tier' } },
    { key: 'slot_02', value: { string_value: 'x', user_property_name: null } },
  ];
  project.table('users_20260309.jsonl', jsonl({ user_properties }));
  project.table('pseudonymous_users_20260309.jsonl', jsonl({ user_properties }));
  await project.run();
  expect(
    await project.query(`SELECT user_properties__flattened FROM USERS_123__VIEW
      UNION ALL SELECT user_properties__flattened FROM PSEUDONYMOUS_USERS_123__VIEW`),
  ).toEqual(Array(2).fill(['{"tier":"gold","slot_02":"x"}']));
});

test('a value that does not fit its column is NULL, and fails no query', async () => {
  const project = new Project({ exports: ['daily'] });
  const row = { event_date: '20260309', event_timestamp: 1, n: 1, price: 1.5, active: true };
  project.table('events_20260309.jsonl', jsonl(row));
  await project.run();
  const unfit = ['"many"', '{"a":1}', '[1]'].map(
    (value) => `{${[...Object.keys(row), 'event_params'].map((key) => `"${key}":${value}`)}}`,
  );
  const farOff = ['9223372036854775807', '-9223372036854775808', '1773057600000000000'].map(
    (micros) => `{"event_timestamp":${micros}}`,
  );
  const rows = [...unfit, ...farOff];
  expect(
    await project.query(`DELETE FROM ANALYTICS_123;
      INSERT INTO ANALYTICS_123 (raw) VALUES ${rows.map((raw) => `('${raw}')`)};
      SELECT event_date, event_timestamp, n, price, active, event_params__flattened FROM EVENTS_123`),
  ).toEqual(rows.map(() => [null, null, null, null, null, '{}']));
});

test('a deployment with older views gets the new ones from a run that loads nothing', async () => {
  const project = releasedProject();
  const definition = async () =>
    (await project.query("SELECT sql FROM duckdb_views WHERE view_name = 'USERS_123__VIEW'"))[0][0];
  expect(await definition()).not.toContain('user_property_name');
  expect((await project.run('2026-03-10T14:00:00Z')).loads).toEqual([]);
  expect(await definition()).toContain('user_property_name');
});

import { expect, test } from 'vitest';
import { jsonl, Project } from '../../../support/folder.ts';

/** The connector has March 5 to 8; the 6th never completed, and BigQuery still has the 8th. */
async function besideConnector() {
  const project = new Project({ exports: ['daily', 'users'] });
  project.table('events_20260308.jsonl', jsonl({ day: 8 }, { day: 8 }));
  await project.run();
  await project.query(`CREATE SCHEMA old; CREATE TABLE old.ANALYTICS_123 AS
    SELECT json_object('day', day) AS raw, '"x"'::JSON AS run_id, make_date(2026, 3, day) AS source_table_date,
      day <> 6 OR copy = 0 AS ingestion_complete
    FROM range(5, 9) days(day), range(2) copies(copy)`);
  return project;
}

const migrate = (project, apply, from = 'db.old') =>
  project.ask((it) => it.migrate({ from, apply }));

test('migrate shows its plan, then copies the complete days that BigQuery lacks, once', async () => {
  const project = await besideConnector();
  const copy = [
    { date: '2026-03-05', rows: 2 },
    { date: '2026-03-07', rows: 2 },
  ];
  expect((await migrate(project, false)).tables).toMatchObject([
    { table: 'DB.OLD.ANALYTICS_123', copy, inSource: 1, incomplete: ['2026-03-06'], differing: [] },
    {
      fault: {
        remedy: expect.stringContaining(
          'GRANT SELECT ON TABLE "DB"."OLD"."USERS_123" TO ROLE "FIRN_ACME_GA4"',
        ),
      },
    },
  ]);
  expect(await project.raw()).toHaveLength(2);

  await migrate(project, true);
  expect((await migrate(project, true)).tables[0].copy).toEqual([]);
  expect((await project.query('SELECT day::INT FROM EVENTS_123 ORDER BY 1')).flat()).toEqual([
    5, 5, 7, 7, 8, 8,
  ]);
  expect((await project.ask((it) => it.status())).streams[0]).toMatchObject({ rows: 6, loaded: 3 });
  expect((await project.run()).loads).toEqual([]);
  expect(await project.ask((it) => it.verify({ repair: false }))).toMatchObject({
    compared: 3,
    differences: [],
  });
});

test('a day whose counts differ is listed, with exit 1', async () => {
  const project = await besideConnector();
  await project.query("INSERT INTO old.ANALYTICS_123 VALUES ('{}', '1', '2026-03-08', true)");
  expect(project.local('migrate', '123', '--from', 'db.old')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('2026-03-08: the connector has 3 rows, and Firn 2'),
  });
});

test.each([
  ['analytics.raw', "Firn's own schema"],
  ['old', 'write DATABASE.SCHEMA'],
  ['a.b"; DROP', 'write DATABASE.SCHEMA'],
])('--from %s is refused', async (from, message) => {
  await expect(migrate(new Project(), true, from)).rejects.toThrow(message);
});

test('a day before startDate is copied though BigQuery has it, and one not yet loaded is listed', async () => {
  const project = await besideConnector();
  project.configure({ exports: ['daily', 'users'], startDate: '2026-03-06' });
  for (const day of [5, 7]) project.table(`events_2026030${day}.jsonl`, jsonl({ day }));
  expect((await migrate(project, true)).tables[0]).toMatchObject({
    copy: [{ date: '2026-03-05' }],
    differing: [{ date: '2026-03-07', theirs: 2, ours: 0 }],
  });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { CLI, Project } from '../../support/folder.ts';
import {
  contexts,
  described,
  event,
  PUBSUB,
  payload,
  snowplowConfig,
} from '../../support/snowplow.ts';
import { range } from '../../support/world.ts';

function loaderProject(loader = {}) {
  const project = new Project();
  project.write('firn.yaml', stringify(snowplowConfig({ ...PUBSUB, ...loader })));
  return Object.assign(project, {
    send: (file, events) => project.write(`topics/enriched/${file}`, `${events.join('\n')}\n`),
    numbers: async (table = 'events') =>
      (await project.query(`SELECT txn_id FROM ${table} ORDER BY 1`)).flat(),
  });
}

const withEntity = (n, name = 'user') =>
  event(n, { contexts: contexts(described(`com.acme/${name}/1-0-0`, { n })) });

/** RDB Loader's table from before 4.0.0, with the events 1 and 2. */
async function makeOldTable(project, name) {
  const other = loaderProject();
  other.send('a', [withEntity(1, 'old'), event(2)]);
  await other.run();
  await project.ask(async () => ({}));
  const file = other.path('warehouse.duckdb').replaceAll("'", "''");
  await project.query(
    `ATTACH '${file}' AS other (READ_ONLY); CREATE SCHEMA atomic; CREATE TABLE ${name} AS SELECT * EXCLUDE (load_tstamp) FROM other.events`,
  );
}

test('a topic reaches a new table, which gains columns as events need them', async () => {
  const project = loaderProject();
  const click = payload(described('com.acme/click/1-0-0', '{"id":9007199254740993,"no":null}'));
  const file = project.send('a', [
    event(1, { unstruct_event: click, tr_total: '9999999999999999.99', app_id: "'); --" }),
    'junk',
  ]);
  expect(project.local('run')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('+1 row (from enriched), 1 bad row'),
  });
  appendFileSync(file, `${withEntity(2)}\r\n`);
  await project.run('2026-03-11T00:00:00Z');
  expect((await project.run()).loads).toEqual([]);

  const columns =
    'app_id, collector_tstamp, tr_total, unstruct_event_com_acme_click_1, contexts_com_acme_user_1';
  expect(await project.query(`SELECT ${columns} FROM events_deduplicated ORDER BY txn_id`)).toEqual(
    [
      ["'); --", '2026-03-10 12:00:00.123', '9999999999999999.99', '{"id":9007199254740993}', null],
      [null, '2026-03-10 12:00:00.123', null, null, '[{"n":2,"_schema_version":"1-0-0"}]'],
    ],
  );
  expect(await project.query('SELECT load_tstamp FROM events WHERE txn_id = 2')).toEqual([
    ['2026-03-11 00:00:00'],
  ]);
  expect(project.local('status').stdout).toMatch(/enriched +EVENTS +2 [\s\S]*1 bad row/);
  const kept = readdirSync(project.path('buckets'), { recursive: true }).filter((it) =>
    /web\/bad-rows\/.*jsonl$/.test(it),
  );
  expect(kept.map((it) => JSON.parse(project.read(`buckets/${it}`)).data.payload)).toEqual([
    'junk',
  ]);
  expect(project.local('doctor')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('2 of 3 recent events fit'),
  });
});

test('a kill and a lost state double nothing', async () => {
  const project = loaderProject();
  const events = range(6000).map((n) => event(n, { page_url: 'x'.repeat(2000) }));
  project.send('a', events.toSpliced(3000, 0, 'junk'));
  const child = spawn(process.execPath, [CLI, 'run', '--local', '.'], { cwd: project.root });
  // The bad row's warning comes halfway.
  await once(child.stderr, 'data');
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect((await project.numbers()).length).toSatisfy((rows) => rows > 0 && rows < 6000);
  rmSync(project.path('buckets/firn-acme-e95485aa-state'), { recursive: true });
  await project.run();
  expect(await project.numbers()).toEqual(range(6000));
});

test('the view shows a repeated event once, and keeps others that share its id', async () => {
  const project = loaderProject();
  const { 6: event_id } = event(1).split('\t');
  project.send(
    'a',
    [1, 1, 2].map((n) => event(n, { event_id, event_fingerprint: `print ${n}` })),
  );
  await project.run();
  expect([await project.numbers(), await project.numbers('events_deduplicated')]).toEqual([
    [1, 1, 2],
    [1, 2],
  ]);
});

test('without load_tstamp the loader stops and names migrate, which fixes it only with --apply', async () => {
  const project = loaderProject();
  await makeOldTable(project, 'events');
  project.send('a', [withEntity(3)]);
  const refused = {
    status: 1,
    stdout: expect.stringMatching(/lacks load_tstamp\n +run `firn migrate web`/),
  };
  expect(project.local('migrate', 'web').stdout).toContain(
    'ALTER TABLE "EVENTS" ADD COLUMN IF NOT EXISTS "LOAD_TSTAMP"',
  );
  expect(project.local('run')).toMatchObject(refused);
  expect(project.local('doctor')).toMatchObject({ status: 1 });
  expect(project.local('migrate', 'web', '--apply').status).toBe(0);
  expect((await project.run()).outcome).toBe('finished');
  expect(await project.numbers()).toEqual([1, 2, 3]);
});

test('one view joins the old table to a fresh one, and follows its new columns', async () => {
  const project = loaderProject();
  await makeOldTable(project, 'atomic.events');
  const migrate = (from) => project.ask((it) => it.migrate({ from, apply: true }));
  await expect(migrate('atomic.nothing')).rejects.toThrow(
    'there is no table ANALYTICS.ATOMIC.NOTHING',
  );
  await expect(migrate('events')).rejects.toThrow('leave out --from');
  await migrate('atomic.events');
  project.send('a', [event(2), withEntity(3)]);
  await project.run();
  expect(
    await project.query(
      "SELECT txn_id, contexts_com_acme_old_1->>'/0/n', contexts_com_acme_user_1->>'/0/n' FROM events_all ORDER BY 1",
    ),
  ).toEqual([
    [1, '1', null],
    [2, null, null],
    [3, null, '3'],
  ]);
});

test('a dropped table is filled again from the topic', async () => {
  const project = loaderProject();
  project.send('a', [event(1)]);
  await project.run();
  await project.query('DROP TABLE events CASCADE');
  project.send('b', [event(2)]);
  await project.run();
  expect(await project.numbers()).toEqual([1, 2]);
});

test('a coordinate may be NaN or infinite, and money may not', async () => {
  const project = loaderProject();
  project.send('a', [
    event(1, { geo_latitude: 'NaN', geo_longitude: '-Infinity' }),
    event(2, { tr_total: 'NaN' }),
  ]);
  await project.run();
  expect(await project.query('SELECT geo_latitude, geo_longitude FROM events')).toEqual([
    ['NaN', '-Infinity'],
  ]);
});

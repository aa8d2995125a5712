/** @module-tag long */
import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonl, Project } from '../../../support/folder.ts';
import {
  ANN,
  EVENTS,
  erase,
  event,
  eventsIn,
  loadedProject,
  NOW,
  receiptsIn,
  reload,
  verify,
} from './rows.ts';

test("a user id takes the person's rows from every sink, and no one else's", async () => {
  const project = new Project({ exports: ['daily', 'intraday', 'users', 'pseudonymous_users'] });
  project.table('events_20260308.jsonl', jsonl(...EVENTS));
  project.table('events_intraday_20260301.jsonl', jsonl(event(8, null, 'shared-device')));
  project.table('users_20260308.jsonl', jsonl({ user_id: 'ann@example.com' }, { user_id: 'bob' }));
  project.table('pseudonymous_users_20260308.jsonl', jsonl({ pseudo_user_id: 'shared-device' }));
  await project.run(NOW);
  const removed = {
    ANALYTICS_123: 3,
    ANALYTICS_INTRADAY_123: 1,
    USERS_123: 1,
    PSEUDONYMOUS_USERS_123: 1,
  };
  const ledger = () => project.query('SELECT count(*) FROM FIRN_LEDGER_123');
  const before = await ledger();
  expect(await project.ask(({ erasure }) => erasure.count(ANN))).toMatchObject({
    removed,
    linkedIds: 1,
  });
  expect(await ledger()).toEqual(before);

  await erase(project);
  expect(await eventsIn(project)).toHaveLength(7);
  expect((await project.ask((it) => it.status())).erasures).toMatchObject([{ id: 'request1' }]);
  expect((await project.run(NOW)).erasures).toMatchObject([
    { state: 'done', removed, linkedIds: 1 },
  ]);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);
  expect(await project.raw('USERS_123')).toEqual(['{"user_id":"bob"}']);
  expect(await verify(project)).toMatchObject({ compared: 4, differences: [], suppressed: 6 });
  const entries = `SELECT slice, slice_rows::INT, (detail->'suppressed'->'rows')::INT
    FROM FIRN_LEDGER_123 WHERE action = 'erase' AND slice LIKE 'daily%'`;
  expect(await project.query(entries)).toEqual([['daily/2026-03-08', 4, 3]]);
  expect(await project.query('SELECT count(*)::INT FROM FIRN_SLICES_123')).toEqual([[4]]);

  const stored = readdirSync(project.path('buckets'), { recursive: true })
    .map((file) => project.path(`buckets/${file}`))
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, 'utf8'))
    .concat(JSON.stringify(await project.query('SELECT * FROM FIRN_LEDGER_123')))
    .join();
  for (const id of ['ann@example.com', 'shared-device']) {
    expect(stored).not.toContain(id);
    expect(stored).not.toContain(createHash('sha256').update(id).digest('hex'));
  }
});

test('a pseudonymous id takes all rows of its device', async () => {
  const project = await loadedProject();
  await erase(project, { userIds: [], pseudoIds: ['shared-device'] });
  await project.run(NOW);
  expect(await eventsIn(project)).toEqual([3, 5, 6, 7]);
});

test('the person stays gone through a lost state, a rewrite, a repair and a new device', async () => {
  const project = await loadedProject();
  await erase(project);
  rmSync(project.path('buckets'), { recursive: true });
  await project.run(NOW);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);

  project.table('events_20260308.jsonl', jsonl(...EVENTS, event(8, null, 'shared-device')));
  expect((await project.run(NOW)).loads).toMatchObject([{ rows: 4, suppressed: 4 }]);

  await project.query(`DELETE FROM ANALYTICS_123 WHERE raw->>'event_timestamp' = '4'`);
  expect((await verify(project, NOW, true)).differences).toMatchObject([
    { problem: 'rows are gone from the sink: 4 were loaded' },
  ]);
  await project.run(NOW);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);

  project.table('events_20260309.jsonl', jsonl(event(9, 'ann@example.com', 'other-device')));
  expect((await project.run(NOW)).erasures).toMatchObject([{ removed: { ANALYTICS_123: 4 } }]);
  expect(await eventsIn(project)).toEqual([4, 6, 7]);
  expect((await verify(project)).differences).toEqual([]);
});

test('an erasure does not hide a delete made by hand', async () => {
  const project = await loadedProject();
  await project.query(`DELETE FROM ANALYTICS_123 WHERE raw->>'event_timestamp' = '5'`);
  await erase(project);
  await project.run(NOW);
  expect((await verify(project)).differences).toMatchObject([{ sinkRows: 3, sourceRows: 7 }]);
});

test('increments go on after an erasure, and the day closes without a reload', async () => {
  const project = new Project();
  project.table('events_intraday_20260310/1.jsonl', jsonl(...EVENTS), '2026-03-10T10:00:00Z');
  await project.run(NOW);
  await erase(project);
  const later = jsonl(event(8, null, 'shared-device'), event(9, null, 'other-device'));
  project.table('events_intraday_20260310/2.jsonl', later, '2026-03-10T13:00:00Z');
  expect((await project.run('2026-03-10T14:00:00Z')).loads).toMatchObject([
    { action: 'append', rows: 1, suppressed: 1, sliceRows: 5 },
  ]);
  expect((await project.run('2026-03-11T14:00:00Z')).loads).toMatchObject([
    { reason: 'final', rows: 0 },
  ]);
  expect((await verify(project)).differences).toEqual([]);
});

test('migrate copies no row of an erased person, and finds no difference for it', async () => {
  const project = new Project({ exports: ['daily'] });
  await erase(project);
  await project.run(NOW);
  const rows = EVENTS.map((it) => `('${JSON.stringify(it)}'::JSON, DATE '2025-01-01', TRUE)`);
  await project.query(`CREATE SCHEMA CONNECTOR; CREATE TABLE CONNECTOR.ANALYTICS_123 AS
    FROM (VALUES ${rows}) AS t (RAW, SOURCE_TABLE_DATE, INGESTION_COMPLETE)`);
  const { tables } = await project.ask((it) => it.migrate({ from: 'DB.CONNECTOR', apply: true }));
  expect(tables).toMatchObject([{ copy: [{ rows: 7 }], differing: [] }]);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);
});

test('a cancelled request removes nothing more, and a reload brings its rows back', async () => {
  const project = await loadedProject();
  const cancel = (id) => project.ask(({ erasure }) => erasure.cancel(id));
  await erase(project);
  await cancel('request1');
  await project.run(NOW);
  expect(await eventsIn(project)).toHaveLength(7);

  await erase(project, ANN, 'request2');
  await project.run(NOW);
  expect(await cancel('request2')).toMatchObject({
    state: 'cancelled',
    removed: { ANALYTICS_123: 3 },
  });
  expect((await verify(project)).differences).toEqual([]);
  await reload(project);
  expect(await eventsIn(project)).toHaveLength(7);
});

test('a restore from before the request is reported until the request is cancelled', async () => {
  const project = await loadedProject();
  copyFileSync(project.path('warehouse.duckdb'), project.path('backup'));
  await erase(project);
  await project.run(NOW);
  copyFileSync(project.path('backup'), project.path('warehouse.duckdb'));
  expect((await project.run(NOW)).problems).toMatchObject([
    { slice: 'erasure', remedy: expect.stringContaining('--cancel request1') },
  ]);
  expect(await receiptsIn(project)).toMatchObject([{ state: 'lost', doneAt: null }]);
  await project.ask(({ erasure }) => erasure.cancel('request1'));
  expect((await project.run(NOW)).problems).toEqual([]);
});

const HASHED = { hashFields: ['user_id', 'user_pseudo_id'] };

test.each([
  ['hashed from the start', HASHED, HASHED, HASHED],
  ['hashed only after the erasure', {}, {}, HASHED],
  ['no longer hashed', HASHED, {}, {}],
])('erasure holds for ids that are %s', async (_, atLoad, atErasure, atReload) => {
  const project = await loadedProject(atLoad);
  project.configure(atErasure);
  await erase(project);
  await project.run(NOW);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);
  project.configure(atReload);
  expect((await reload(project)).loads).toMatchObject([{ rows: 4, suppressed: 3 }]);
});

test('a link holds while any request names its user, though its evidence is gone', async () => {
  const project = await loadedProject();
  await erase(project);
  await project.run(NOW);
  await erase(project, ANN, 'request2');
  await project.run(NOW);
  await project.ask(({ erasure }) => erasure.cancel('request1'), NOW);
  project.table('events_20260309.jsonl', jsonl(event(8, null, 'shared-device')));
  await project.run(NOW);
  expect(await eventsIn(project)).toEqual([4, 5, 6, 7]);
  expect(await receiptsIn(project)).toMatchObject([{ state: 'cancelled' }, { linkedIds: 1 }]);
});

import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../model/time.ts';
import { loadsOf, range, readsOf, worldWith } from '../../support/world.ts';

test('each kind of table goes whole into its own sink, by a free extract', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', [1, 2, 2]);
  world.dataset.write('events_intraday_20260308', [3]);
  world.dataset.write('users_20260309', [4]);
  world.dataset.write('pseudonymous_users_20260309', [5]);
  await world.run();

  const { streams } = await world.ask((pipeline) => pipeline.status());
  expect(streams.map(({ sink, rows }) => [sink, rows])).toEqual([
    ['ANALYTICS_123', 3],
    ['ANALYTICS_INTRADAY_123', 1],
    ['USERS_123', 1],
    ['PSEUDONYMOUS_USERS_123', 1],
  ]);
  expect(await world.sink('daily/2026-03-09')).toEqual([1, 2, 2]);
  expect(readsOf(world)).toEqual(['extract', 'extract', 'extract', 'extract']);
});

test('only exact names of enabled exports are loaded', async () => {
  const world = worldWith({ exports: ['daily'] });
  const others = [
    'events_20260309_backup',
    'events_fresh_20260309',
    'events_2026030',
    'events_20260231',
    'old_events_20260309',
    'users_20260309',
  ];
  for (const table of ['events_20260309', ...others]) world.dataset.write(table, [1]);
  expect(loadsOf(await world.run())).toEqual(['daily/2026-03-09 new']);
});

test('an empty table is a slice like any other', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', []);
  expect(loadsOf(await world.run())).toEqual(['daily/2026-03-09 new']);
  expect(loadsOf(await world.run())).toEqual([]);
});

test.each(['events', 'users', 'pseudonymous_users'])(
  'after-72h reloads a %s table once, at 72 hours, and then only on request',
  async (prefix) => {
    const world = worldWith({ reloadPolicy: 'after-72h' });
    const table = `${prefix}_20260309`;
    const slice = `${prefix === 'events' ? 'daily' : prefix}/2026-03-09`;
    world.dataset.write(table, [1]);
    await world.wake();

    await world.pass(60 * HOUR_MS);
    world.dataset.write(table, [2]);
    expect(loadsOf(await world.wake())).toEqual([]);
    await world.pass(12 * HOUR_MS);
    expect(loadsOf(await world.wake())).toEqual([`${slice} 72 hours`]);

    world.dataset.write(table, [3]);
    await world.pass(10 * DAY_MS);
    await world.wake();
    expect(await world.sink(slice)).toEqual([2]);
    await world.ask((pipeline) => pipeline.reload({ force: false }));
    await world.wake();
    expect(await world.sink(slice)).toEqual([3]);
  },
);

test('after-72h does not reload a table that was already that old when first loaded', async () => {
  const world = worldWith({ reloadPolicy: 'after-72h' });
  world.dataset.write('events_20260309', [1]);
  await world.pass(4 * DAY_MS);
  await world.run();
  await world.pass(4 * DAY_MS);
  expect(loadsOf(await world.run())).toEqual([]);
});

test('on-change reloads a rewritten table at any age, and never an unchanged one', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', [1]);
  await world.wake();
  await world.pass(73 * HOUR_MS);
  expect(loadsOf(await world.wake())).toEqual([]);

  await world.pass(90 * DAY_MS);
  world.dataset.write('events_20260309', [2], { keepCreationTime: true });
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-09 changed']);
  expect(await world.sink('daily/2026-03-09')).toEqual([2]);
});

test('on-change checks once more at 72 hours, between two daily full checks', async () => {
  const world = worldWith({ interval: '1h' });
  world.dataset.write('events_20260309', [1]);
  await world.pass(71 * HOUR_MS);
  await world.wake();
  world.dataset.write('events_20260309', [2], { keepCreationTime: true });
  await world.pass(2 * HOUR_MS);
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-09 changed']);
});

test('never leaves a loaded table alone', async () => {
  const world = worldWith({ reloadPolicy: 'never' });
  world.dataset.write('events_20260309', [1]);
  await world.run();
  await world.pass(80 * HOUR_MS);
  world.dataset.write('events_20260309', [2]);
  await world.run();
  expect(await world.sink('daily/2026-03-09')).toEqual([1]);
});

test('a table that is gone from the source keeps its rows in the sink', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', [1, 2]);
  await world.run();
  world.dataset.drop('events_20260309');
  expect(await world.run()).toMatchObject({ loads: [], problems: [] });
  expect(await world.sink('daily/2026-03-09')).toEqual([1, 2]);
});

test('a rewrite during the extract starts the load over', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', [1, 2]);
  world.timeline.at(world.timeline.now() + 2000, () =>
    world.dataset.write('events_20260309', [3, 4]),
  );
  await world.run();
  expect(readsOf(world)).toHaveLength(2);
  expect(world.warehouse.ledger).toHaveLength(1);
  expect(await world.sink('daily/2026-03-09')).toEqual([3, 4]);
});

test.each([
  [300, 149, true],
  [300, 150, false],
  [150, 49, true],
  [150, 50, false],
  [100, 0, false],
])('a replacement of %i rows by %i is held: %s', async (before, after, held) => {
  const world = worldWith();
  world.dataset.write('events_20260309', range(before));
  await world.run();
  world.dataset.write('events_20260309', range(after));
  const { problems } = await world.run();
  expect(problems.map(({ state }) => state)).toEqual(held ? ['held'] : []);
  expect(await world.sink('daily/2026-03-09')).toHaveLength(held ? before : after);
});

test('a hold costs no further export, outlasts a plain reload, and ends with --force', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', range(300));
  await world.run();
  world.dataset.write('events_20260309', [1]);
  await world.run();
  const { problems } = await world.run();
  expect(readsOf(world)).toHaveLength(2);
  expect(problems[0].remedy).toContain(
    'reload 123 --type daily --from 2026-03-09 --to 2026-03-09 --force',
  );

  await world.ask((pipeline) => pipeline.reload({ force: false }));
  expect((await world.run()).reloads).toMatchObject([{ held: ['daily/2026-03-09'] }]);
  await world.ask((pipeline) => pipeline.reload({ force: true }));
  expect((await world.run()).problems).toEqual([]);
  expect(await world.sink('daily/2026-03-09')).toEqual([1]);
});

test('a hold that rests on an old copy of the state ends once the ledger is read', async () => {
  const world = worldWith();
  const { dataset, stateBucket, stateObject } = world;
  dataset.write('events_20260309', range(300));
  await world.run();
  const old = stateBucket.objects.get(stateObject).text;
  dataset.write('events_20260309', [1]);
  await world.ask((pipeline) => pipeline.reload({ force: true }));
  await world.run();

  stateBucket.put(stateObject, old);
  await world.pass(HOUR_MS);
  dataset.write('events_20260309', [2]);
  dataset.write('events_20260310', [3]);
  await world.run();
  expect((await world.run()).problems).toEqual([]);
  expect(await world.sink('daily/2026-03-09')).toEqual([2]);
});

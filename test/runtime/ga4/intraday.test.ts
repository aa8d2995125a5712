import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../model/time.ts';
import {
  callsDuring,
  LEDGER_SIZE,
  loadsOf,
  range,
  readsOf,
  worldWith,
} from '../../support/world.ts';

const TABLE = 'events_intraday_20260310';
const SLICE = 'intraday/2026-03-10';

async function streamAndRun(world, values, options = {}, table = TABLE) {
  world.dataset.stream(table, values, options);
  await world.pass(10 * MINUTE_MS);
  return world.run();
}

async function liveWorld(property = {}) {
  const world = worldWith(property);
  await streamAndRun(world, [1, 2]);
  return world;
}

test('past tables are loaded whole, and the newest by cursor', async () => {
  const world = worldWith();
  world.dataset.write('events_intraday_20260308', [8]);
  world.dataset.write('events_intraday_20260309', [9]);
  await streamAndRun(world, [1]);
  expect(readsOf(world)).toEqual(['appends', 'extract', 'extract']);
  expect(await world.sink('intraday/2026-03-08')).toEqual([8]);
});

test('increments come every 8 hours by default, and bring only the new rows', async () => {
  const world = await liveWorld();
  world.dataset.stream(TABLE, [2, 3]);
  await world.pass(7.5 * HOUR_MS);
  expect((await world.wake()).outcome).toBe('idle');
  await world.pass(0.5 * HOUR_MS);
  expect((await world.wake()).loads).toEqual([
    { slice: SLICE, action: 'append', reason: 'increment', rows: 2, sliceRows: 4 },
  ]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 2, 3]);
});

test('a table younger than the safety lag waits for the next check', async () => {
  const world = worldWith();
  world.dataset.stream(TABLE, [1]);
  expect(await world.run()).toMatchObject({ outcome: 'finished', loads: [], problems: [] });
});

test("the next day's table brings a final ingestion, and takes over the cursor", async () => {
  const world = await liveWorld();
  world.dataset.stream(TABLE, [3]);
  const report = await streamAndRun(world, [4], {}, 'events_intraday_20260311');
  expect(loadsOf(report)).toEqual(['intraday/2026-03-11 new', `${SLICE} final`]);
  expect(world.calls).toContain('source.countUntil');
  expect(await world.sink(SLICE)).toEqual([1, 2, 3]);
});

test('24 hours after the first load there is a final ingestion, with no next table', async () => {
  const world = await liveWorld();
  await world.pass(23 * HOUR_MS);
  expect(loadsOf(await streamAndRun(world, [3]))).toEqual([`${SLICE} increment`]);
  await world.pass(HOUR_MS);
  expect(loadsOf(await streamAndRun(world, [4]))).toEqual([`${SLICE} final`]);
});

test('the final ingestion replaces a slice that missed a row', async () => {
  const world = await liveWorld();
  await streamAndRun(world, [3], { hiddenMs: HOUR_MS, bufferedMs: 3 * DAY_MS });
  await streamAndRun(world, [4]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 4]);
  await world.pass(DAY_MS);
  expect(loadsOf(await world.run())).toEqual([`${SLICE} count differs`]);

  await streamAndRun(world, [5]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 3, 4, 5]);
  expect(readsOf(world)).not.toContain('query');
});

test('a closed table is still watched for late rows, and costs nothing once quiet', async () => {
  const world = await liveWorld();
  world.dataset.write('events_20260311', []);
  await world.run();
  expect(loadsOf(await streamAndRun(world, [3]))).toEqual([`${SLICE} increment`]);
  await world.pass(2 * HOUR_MS);
  await world.run();
  await world.pass(2 * HOUR_MS);
  const calls = await callsDuring(world, () => world.run());
  expect(calls.filter((call) => !/^state|list|describe/.test(call))).toEqual([LEDGER_SIZE]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 3]);
});

test('an increment with no rows leaves the warehouse asleep', async () => {
  const world = await liveWorld();
  await world.pass(5 * MINUTE_MS);
  const calls = await callsDuring(world, () => world.run());
  expect(calls).toContain('source.startExport');
  expect(calls.filter((call) => /^(warehouse|landing|pipe)/.test(call))).toEqual([LEDGER_SIZE]);
});

test('a refused APPENDS gives a snapshot, after which no increment is ever taken', async () => {
  const world = await liveWorld();
  world.dataset.refusesAppends = true;
  expect(loadsOf(await streamAndRun(world, [3]))).toEqual([`${SLICE} cursor refused`]);
  world.dataset.refusesAppends = false;
  expect(loadsOf(await streamAndRun(world, [4]))).toEqual([`${SLICE} changed`]);
  expect(readsOf(world).slice(-2)).toEqual(['query', 'query']);
  expect(await world.sink(SLICE)).toEqual([1, 2, 3, 4]);
});

test('a cursor older than the time-travel window gives a snapshot', async () => {
  const world = await liveWorld();
  world.dataset.stream(TABLE, [3]);
  await world.pass(8 * DAY_MS);
  expect(loadsOf(await world.wake())).toEqual([`${SLICE} cursor refused`]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 3]);
});

test('a reload of a live slice keeps it in cursor mode', async () => {
  const world = await liveWorld();
  await world.ask((pipeline) => pipeline.reload({ force: false }));
  expect(loadsOf(await streamAndRun(world, [3]))).toEqual([`${SLICE} requested`]);
  expect(loadsOf(await streamAndRun(world, [4]))).toEqual([`${SLICE} increment`]);
  expect(await world.sink(SLICE)).toEqual([1, 2, 3, 4]);
});

test('a table that comes back with a few rows does not replace a whole day', async () => {
  const world = worldWith();
  await streamAndRun(world, range(500));
  world.dataset.drop(TABLE);
  const { problems } = await streamAndRun(world, [501]);
  expect(problems).toMatchObject([{ slice: SLICE, state: 'held' }]);
  expect(await world.sink(SLICE)).toHaveLength(500);

  world.dataset.drop(TABLE);
  expect((await world.run()).problems).toEqual([]);
});

test('the last increment is published although the table vanishes after its export', async () => {
  const world = await liveWorld();
  world.dataset.stream(TABLE, [3]);
  await world.pass(10 * MINUTE_MS);
  world.timeline.at(world.timeline.now() + 2500, () => world.dataset.drop(TABLE));
  await world.run();
  expect(await world.sink(SLICE)).toEqual([1, 2, 3]);
});

test('a table that vanishes before its export is no failure', async () => {
  const world = await liveWorld();
  world.dataset.stream(TABLE, [3]);
  await world.pass(10 * MINUTE_MS);
  world.timeline.at(world.timeline.now() + 800, () => world.dataset.drop(TABLE));
  expect(await world.run()).toMatchObject({ outcome: 'finished', loads: [], problems: [] });
  expect(readsOf(world)).toHaveLength(2);
});

import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, isoDate, MINUTE_MS } from '../../../model/time.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { START } from '../../simulation/world.ts';
import { callsDuring, failCalls, loadsOf, range, readsOf, worldWith } from '../../support/world.ts';

const tableOf = (daysAgo) => `events_${isoDate(START - daysAgo * DAY_MS).replaceAll('-', '')}`;

function backlog(days, property = {}) {
  const world = worldWith(property);
  for (const daysAgo of range(days)) world.dataset.write(tableOf(daysAgo), [daysAgo]);
  return world;
}

test('before its interval has passed, a wake-up only reads the state', async () => {
  const world = backlog(1, { interval: '15m' });
  await world.wake();
  world.dataset.write(tableOf(0), [1]);
  await world.pass(10 * MINUTE_MS);
  expect(await callsDuring(world, () => world.wake())).toEqual(['state.read']);
  await world.pass(4 * MINUTE_MS);
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-10 new']);
});

test('the source is checked again when the scheduled tables are finished', async () => {
  const world = backlog(1);
  world.timeline.at(START + 5000, () => world.dataset.write(tableOf(0), [1]));
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-09 new', 'daily/2026-03-10 new']);
});

test('a check with nothing new lists once, describes recent tables, and leaves Snowflake alone', async () => {
  const world = backlog(30);
  await world.wake();
  await world.pass(4 * DAY_MS);
  world.dataset.write(tableOf(0), [1]);
  await world.wake();
  await world.pass(8 * HOUR_MS);
  const calls = await callsDuring(world, () => world.wake());
  expect(calls.filter((call) => !call.startsWith('state'))).toEqual([
    'source.listTables',
    'source.describe',
  ]);
});

test('a backfill of 1,000 days goes newest first, in few transactions', async () => {
  const world = backlog(1000);
  const { loads } = await world.run();
  const slices = loads.map(({ slice }) => slice);
  expect(slices).toHaveLength(1000);
  expect(slices).toEqual(slices.toSorted().reverse());
  expect(world.warehouse.ledger.filter(({ turn }) => turn === 1)).toHaveLength(3);
  expect(world.state.turn).toBe(11);
});

test('a wake-up stops at its deadline, and the next goes on without repeating a job', async () => {
  const world = backlog(300);
  world.fate.ofJob = () => ({ durationMs: 100_000, shards: 1 });
  const outcomes = [];
  while (outcomes.at(-1) !== 'finished' && outcomes.length < 10) {
    const began = world.timeline.now();
    outcomes.push((await world.wake()).outcome);
    expect(world.timeline.now() - began).toBeLessThan(16 * MINUTE_MS);
    await world.pass(5 * MINUTE_MS);
  }
  expect(outcomes[0]).toBe('unfinished');
  expect(world.warehouse.ledger).toHaveLength(300);
  expect(readsOf(world)).toHaveLength(300);
});

test('a failing slice backs off and holds up no other; firn run tries it at once', async () => {
  const world = backlog(3);
  const broken = new FirnError('denied', 'no access', 'grant it');
  const tries = () =>
    [...world.source.jobs.values()].filter(({ table }) => table === tableOf(2)).length;
  world.fate.ofJob = ({ table }) => ({
    durationMs: 1000,
    shards: 1,
    error: table === tableOf(2) ? broken : undefined,
  });
  const report = await world.wake();
  expect(loadsOf(report)).toEqual(['daily/2026-03-09 new', 'daily/2026-03-07 new']);
  expect(report.problems).toMatchObject([
    { slice: 'daily/2026-03-08', message: 'no access', remedy: 'grant it' },
  ]);

  for (const _ of range(12)) {
    await world.pass(5 * MINUTE_MS);
    await world.wake();
  }
  expect(tries()).toBe(4);

  world.fate.ofJob = () => ({ durationMs: 1000, shards: 1 });
  expect(await world.run()).toMatchObject({ loads: [{ slice: 'daily/2026-03-08' }], problems: [] });
});

test('a job that BigQuery fails is run again under a new id, into a new folder', async () => {
  const world = backlog(1);
  const error = new FirnError('transient', 'backendError', '');
  world.fate.ofJob = ({ id }) => ({
    durationMs: 1000,
    shards: 1,
    error: id.endsWith('_1') ? error : undefined,
  });
  expect((await world.run()).problems).toEqual([]);
  expect([...world.source.jobs.values()].map(({ folder }) => folder.split('/')[1])).toEqual([
    'attempt=1',
    'attempt=2',
  ]);
  expect(await world.sink('daily/2026-03-09')).toEqual([1]);
});

test('a batch that fails is split until the slice at fault stands alone', async () => {
  const world = backlog(20);
  const { put } = world.stagingBucket;
  world.stagingBucket.put = (name, text) =>
    put.call(world.stagingBucket, name, text === '[9]' ? '[]' : text);
  const { loads, problems } = await world.run();
  expect(loads).toHaveLength(19);
  expect(problems).toMatchObject([{ slice: 'daily/2026-03-01', state: 'failing' }]);
});

test('an export outlives an outage of Snowflake, and the table it came from', async () => {
  const world = backlog(1);
  const restore = failCalls(world, /publish/, new FirnError('unavailable', 'down', 'wait'));
  expect(await world.wake()).toMatchObject({ outcome: 'failed', problems: [{ message: 'down' }] });
  world.dataset.drop(tableOf(1));
  restore();
  await world.pass(5 * MINUTE_MS);
  expect(await world.wake()).toMatchObject({ outcome: 'finished', problems: [] });
  expect(await world.sink('daily/2026-03-09')).toEqual([1]);
});

test('a state that cannot be written is reported once, by its cause', async () => {
  const world = backlog(1);
  failCalls(world, /state\.write/, new FirnError('unavailable', 'the disk is full', 'free space'));
  expect((await world.run()).outcome).toBe('failed');
  expect(world.logged).toMatchObject([{ level: 'error', message: 'the disk is full' }]);
});

test('files are left to a running pipe, and loaded at once past a stopped one', async () => {
  const world = backlog(1);
  await world.run();
  expect(world.calls).not.toContain('landing.reload');

  world.pipe.state = 'STOPPED_STAGE_ALTERED';
  world.dataset.write(tableOf(0), [7]);
  await world.run();
  expect(await world.sink('daily/2026-03-10')).toEqual([7]);
  expect(world.logged).toContainEqual({
    level: 'error',
    line: 'pipe stopped',
    pipeState: 'STOPPED_STAGE_ALTERED',
  });
});

test('a lost state object is rebuilt from the ledger, and nothing is loaded again', async () => {
  const world = backlog(3);
  await world.run();
  const { heads } = world.state;
  world.stateBucket.objects.clear();
  expect(loadsOf(await world.wake())).toEqual([]);
  expect(world.state.heads).toEqual(heads);
});

test('a state object of a newer format is refused and left as it is', async () => {
  const world = backlog(1);
  world.stateBucket.put(world.stateObject, '{"format":3}');
  await expect(world.run()).rejects.toThrow('has format 3');
  expect(world.stateBucket.objects.get(world.stateObject).text).toBe('{"format":3}');
});

test('a second worker finds the lease taken', async () => {
  const world = backlog(1);
  const first = world.startWakeUp();
  await world.pass(1000);
  expect((await world.run()).outcome).toBe('busy');
  expect((await world.timeline.finish(first)).outcome).toBe('finished');
});

test('a request made during a run is not lost', async () => {
  for (const delayMs of range(40).map((step) => step * 50)) {
    const world = backlog(1);
    await world.run();
    await world.pass(8 * HOUR_MS);
    const waking = world.startWakeUp();
    await world.pass(delayMs - 50);
    await world.ask((pipeline) => pipeline.reload({ force: false }));
    await world.timeline.finish(waking);
    await world.wake();
    expect(world.warehouse.ledger.map(({ detail }) => detail.reason)).toEqual(['new', 'requested']);
  }
});

import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../model/time.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { settingsWith } from '../../support/config.ts';
import { callsDuring, failCalls, loadsOf, range, worldWith } from '../../support/world.ts';

async function loadedWorld(property = {}) {
  const world = worldWith(property);
  for (const day of ['07', '08', '09']) {
    for (const prefix of ['events', 'users']) world.dataset.write(`${prefix}_202603${day}`, [1]);
  }
  return { world, first: await world.wake() };
}

const request = (world, options = {}) => world.ask((it) => it.reload({ force: false, ...options }));

test('a reload takes the dates and the export that it names, at the next wake-up', async () => {
  const { world } = await loadedWorld();
  await request(world, { type: 'daily', from: '2026-03-08', to: '2026-03-09' });
  expect(loadsOf(await world.wake())).toEqual([
    'daily/2026-03-09 requested',
    'daily/2026-03-08 requested',
  ]);
  await request(world);
  expect((await world.wake()).loads).toHaveLength(6);
  await expect(request(world, { type: 'fresh_daily' })).rejects.toThrow(
    'loads no export "fresh_daily"',
  );
});

test('a date that BigQuery no longer has is reported and kept', async () => {
  const { world } = await loadedWorld();
  world.dataset.drop('events_20260307');
  await request(world, { type: 'daily' });
  expect((await world.wake()).reloads).toMatchObject([
    { reloaded: 2, missing: ['daily/2026-03-07'] },
  ]);
  expect(await world.sink('daily/2026-03-07')).toEqual([1]);
});

test('a cancelled reload loads nothing more', async () => {
  const { world } = await loadedWorld();
  const { id } = await request(world);
  expect(await world.ask((it) => it.cancelReload(id))).toBe(true);
  expect(await world.ask((it) => it.cancelReload(id))).toBe(false);
  expect((await world.wake()).loads).toEqual([]);
});

test('a reload in the config runs once, even if the state is lost', async () => {
  const { world } = await loadedWorld();
  world.settings = settingsWith({ reloads: [{ id: 'pr-12', type: 'users', from: 20260309 }] });
  expect(loadsOf(await world.wake())).toEqual(['users/2026-03-09 requested']);
  expect((await world.run()).loads).toEqual([]);
  world.stateBucket.objects.clear();
  expect((await world.run()).loads).toEqual([]);
});

test('startDate passes over earlier tables, until a reload names them', async () => {
  const { world, first } = await loadedWorld({ startDate: '2026-03-09', exports: ['daily'] });
  expect(loadsOf(first)).toEqual(['daily/2026-03-09 new']);
  await request(world);
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-09 requested']);
  await request(world, { from: '2026-03-08', to: '2026-03-08' });
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-08 new']);
});

test('without an initial load, the start stays put through an outage and a lost state', async () => {
  const { world, first } = await loadedWorld({ initialLoad: false, exports: ['daily'] });
  expect(loadsOf(first)).toEqual(['daily/2026-03-09 new']);
  for (const day of ['10', '11']) world.dataset.write(`events_202603${day}`, [1]);
  world.stateBucket.objects.clear();
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-11 new', 'daily/2026-03-10 new']);
});

test('a fresh table follows its rewrites, whatever the reload policy', async () => {
  const world = worldWith({ exports: ['fresh_daily'], reloadPolicy: 'never' });
  world.dataset.write('events_fresh_20260310', [1]);
  await world.run();
  world.dataset.write('events_fresh_20260310', [1, 2]);
  expect(loadsOf(await world.run())).toEqual(['fresh_daily/2026-03-10 changed']);
});

test.each([
  ['10%', 'held'],
  [1, undefined],
])('with a shrink limit of %s, a loss of a fifth is %s', async (shrinkLimit, state) => {
  const world = worldWith({ shrinkLimit });
  world.dataset.write('events_20260309', range(1000));
  await world.run();
  world.dataset.write('events_20260309', range(800));
  expect((await world.run()).problems[0]?.state).toBe(state);
});

test('a paused property does nothing, and catches up as soon as it is resumed', async () => {
  const { world } = await loadedWorld();
  await world.ask((it) => it.setPaused(true));
  world.dataset.write('events_20260310', [1]);
  expect(await callsDuring(world, () => world.run())).toEqual(['state.read']);
  await world.ask((it) => it.setPaused(false));
  expect(loadsOf(await world.wake())).toEqual(['daily/2026-03-10 new']);
});

test('a view that cannot be made holds up no load, and is made later', async () => {
  const world = worldWith();
  world.dataset.write('events_20260309', [1]);
  const restore = failCalls(
    world,
    /updateViews/,
    new FirnError('denied', 'no CREATE VIEW', 'deploy'),
  );
  expect(await world.wake()).toMatchObject({
    loads: [{ rows: 1 }],
    problems: [{ slice: 'views' }],
  });
  restore();
  await world.pass(5 * MINUTE_MS);
  expect((await world.wake()).problems).toEqual([]);
  world.dataset.write('events_20260310', [1]);
  await world.run();
  expect(world.defined).toHaveLength(1);
});

test('a property with no new rows for three days is stale', async () => {
  const { world } = await loadedWorld();
  const isStale = async (afterMs) => {
    await world.pass(afterMs);
    world.logged.length = 0;
    await world.wake();
    return world.logged.some(({ line }) => line === 'property stale');
  };
  expect(await isStale(3 * DAY_MS - HOUR_MS)).toBe(false);
  expect(await isStale(8 * HOUR_MS)).toBe(true);
  world.dataset.write('events_20260312', [1]);
  expect(await isStale(8 * HOUR_MS)).toBe(false);
});

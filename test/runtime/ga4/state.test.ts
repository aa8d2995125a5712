import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { DAY_MS, isoDate } from '../../../model/time.ts';
import { callsDuring, LEDGER_SIZE, loadsOf, range, worldWith } from '../../support/world.ts';

const tableOf = (world, daysAgo) =>
  `events_${isoDate(world.timeline.now() - daysAgo * DAY_MS).replaceAll('-', '')}`;

async function loaded(days) {
  const world = worldWith();
  for (const day of range(days)) world.dataset.write(tableOf(world, day), [day]);
  await world.run();
  return world;
}

test("a new day's load writes its own month alone", async () => {
  const world = await loaded(100);
  const before = new Map(world.stateBucket.objects);
  world.dataset.write(tableOf(world, 0), [0]);
  await world.run();
  const written = [...world.stateBucket.objects].filter(([name, it]) => before.get(name) !== it);
  expect(written.map(([name]) => name).sort()).toEqual([
    'ga4/123.heads/2026-03.json',
    'ga4/123.json',
  ]);
  expect(JSON.parse(world.stateBucket.objects.get('ga4/123.json').text)).toMatchObject({
    format: 2,
  });
});

test('a state of format 1 becomes format 2 with every slice, and loads nothing again', async () => {
  const world = await loaded(40);
  const { months, ledgerRows, ...state } = world.state;
  world.stateBucket.objects.clear();
  world.stateBucket.put(world.stateObject, JSON.stringify({ ...state, format: 1 }));
  expect((await world.ask((it) => it.status())).streams[0].loaded).toBe(40);
  expect(loadsOf(await world.run())).toEqual([]);
  expect(world.state).toMatchObject({ format: 2, months, ledgerRows, heads: state.heads });
});

test('a lost month is reported, and read from the ledger again', async () => {
  const world = await loaded(40);
  const { heads } = world.state;
  world.stateBucket.objects.delete('ga4/123.heads/2026-02.json');
  expect((await world.ask((it) => it.status())).problems).toMatchObject([
    { message: expect.stringContaining('2026-02.json is damaged') },
  ]);
  expect(loadsOf(await world.run())).toEqual([]);
  expect(world.state.heads).toEqual(heads);
});

test('the schedule notices a restored warehouse within a day, though the source is quiet', async () => {
  const world = await loaded(1);
  const restore = world.warehouse.backUp();
  world.dataset.write(tableOf(world, 0), [7]);
  await world.run();
  for (const _ of range(3)) await world.pass(DAY_MS).then(() => world.wake());
  await world.pass(DAY_MS);
  const quiet = await callsDuring(world, () => world.wake());
  expect(quiet.filter((call) => call.startsWith('warehouse'))).toEqual([LEDGER_SIZE]);

  restore();
  await world.pass(DAY_MS);
  await world.wake();
  expect(await world.sink('daily/2026-03-10')).toEqual([7]);
  expect(world.logged.filter(({ line }) => line === LOG_LINES.restored)).toHaveLength(1);
});

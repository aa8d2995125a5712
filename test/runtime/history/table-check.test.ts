import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { DAY_MS, HOUR_MS } from '../../../model/time.ts';
import { worldWithEvents } from '../../support/history-world.ts';

test('doubled rows are reported, reading goes on, and the billed query runs once a day', async () => {
  const world = worldWithEvents(2);
  await world.wake();
  await world.transfer();
  world.bigQuery.rows = [1, 2, 1, 2];
  world.kafka.produce(0, '{"n":3}');
  const problems = [{ message: expect.stringContaining('are doubled') }];
  expect(await world.wake()).toMatchObject({ loads: [{ rows: 1 }], problems });
  await world.transfer();
  expect(await world.wake()).toMatchObject({ problems });
  const queries = () => world.calls.filter((call) => call === 'bigquery.ends').length;
  expect(queries()).toBe(1);
  await world.pass(DAY_MS);
  await world.wake();
  expect(queries()).toBe(2);
});

test.each([
  ['1h', 3],
  ['every 2 hours from 10:00 to 14:00', 49],
  ['every day 09:00', 49],
  ['every mon 09:00', 337],
])('a transfer due %s that never runs is reported after %i hours', async (transfer, hours) => {
  const world = worldWithEvents(1, { transfer });
  await world.wake();
  await world.pass((hours - 0.5) * HOUR_MS);
  expect((await world.wake()).problems).toEqual([]);
  await world.pass(HOUR_MS);
  expect((await world.wake()).problems[0].message).toContain('no transfer has loaded');
  expect(world.logged.at(-1).line).toBe(LOG_LINES.transferFailed);
  await world.transfer();
  expect((await world.wake()).problems).toEqual([]);
});

import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { worldWithEvents } from '../../support/history-world.ts';
import { range } from '../../support/world.ts';

function withholdEveryOtherFetch(kafka, throttledMs) {
  let fetches = 0;
  kafka.withholds = () => (fetches++ % 2 === 0 ? { throttledMs } : undefined);
}

const behindOf = async (world) => (await world.ask((it) => it.status())).streams[0].behind;

test.each([0, 10 * SECOND_MS])('an empty reply is waited out (throttled for %i ms)', async (ms) => {
  const world = worldWithEvents(10);
  withholdEveryOtherFetch(world.kafka, ms);
  expect(await world.wake()).toMatchObject({ loads: [{ rows: 10 }], problems: [] });
  expect(world.calls.filter((call) => call === 'kafka.fetch')).toHaveLength(ms ? 8 : 6);
  expect(await behindOf(world)).toBe(0);
  expect((await world.ask((it) => it.volume())).rows).toBeGreaterThan(0);
});

test('a broker that sends nothing is a failure with its lag, until it sends again', async () => {
  const world = worldWithEvents(10);
  world.kafka.withholds = () => ({});
  const stalled =
    'Kafka has sent nothing of person partition 0 from offset 0, though it ends at 10';
  expect((await world.wake()).problems).toMatchObject([
    { message: expect.stringContaining(stalled) },
  ]);
  expect(await behindOf(world)).toBe(10);
  await expect(world.ask((it) => it.volume())).rejects.toThrow(stalled);
  expect(await world.ask((it) => it.doctor())).toContainEqual(
    expect.objectContaining({ result: 'failed', detail: expect.stringContaining(stalled) }),
  );

  world.kafka.withholds = () => undefined;
  expect(await world.wake()).toMatchObject({ loads: [{ rows: 10 }], problems: [] });
});

test('a lag alerts when it does not shrink', async () => {
  const world = worldWithEvents(200);
  withholdEveryOtherFetch(world.kafka, 20 * SECOND_MS);
  const alerts = () => world.logged.filter(({ line }) => line === LOG_LINES.behind);
  await world.wake(MINUTE_MS);
  await world.wake(MINUTE_MS);
  expect(await behindOf(world)).toBeGreaterThan(100);
  expect(alerts()).toEqual([]);

  for (const n of range(100, 201)) world.kafka.produce(0, `{"n":${n}}`);
  expect((await world.wake(MINUTE_MS)).problems).toMatchObject([
    { message: expect.stringMatching(/person is \d+ offsets behind, and was \d+/) },
  ]);
  expect(alerts()).toHaveLength(1);
});

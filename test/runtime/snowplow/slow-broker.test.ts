import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { SnowplowWorld } from '../../simulation/snowplow/world.ts';
import { event, KAFKA, snowplowWith } from '../../support/snowplow.ts';
import { range } from '../../support/world.ts';

const newWorld = () => new SnowplowWorld(snowplowWith(KAFKA));

test('a broker that sends nothing shows as lag, as a problem and in an alert', async () => {
  const world = newWorld();
  world.startWorker();
  await world.pass(MINUTE_MS);
  world.kafka.withholds = () => ({ throttledMs: 10 * SECOND_MS });
  for (const n of range(3)) world.send(event(n));
  await world.pass(20 * MINUTE_MS);
  expect(await world.ask((it) => it.status())).toMatchObject({
    stale: true,
    streams: [{ behind: 3 }],
    problems: [{ message: expect.stringContaining('Kafka has sent nothing') }],
  });
  expect(world.logged.map(({ line }) => line)).toContain(LOG_LINES.loaderBehind);
  expect(await world.ask((it) => it.doctor())).toContainEqual(
    expect.objectContaining({ check: 'source', result: 'failed' }),
  );

  world.kafka.withholds = () => undefined;
  await world.pass(2 * MINUTE_MS);
  expect(world.numbers).toEqual([1, 2, 3]);
  expect(await world.ask((it) => it.status())).toMatchObject({
    stale: false,
    streams: [{ behind: 0 }],
    problems: [],
  });
});

test('a batch with a rejected row is kept after a crash, though the broker is slow to give it again', async () => {
  const world = newWorld();
  const { ofCall } = world.fate;
  world.fate.ofCall = (call) => ({
    ...ofCall(call),
    ...(call === 'stream.append' && { fault: 'crash after' }),
  });
  world.startWorker();
  await world.pass(5 * SECOND_MS);
  for (const n of range(3)) world.send(event(n, { se_label: n === 2 ? 'reject' : '' }));
  await world.pass(2 * MINUTE_MS);
  expect([world.numbers, world.kept('rejected/')]).toEqual([[1, 3], []]);

  world.fate.ofCall = ofCall;
  let withheld = 3;
  world.kafka.withholds = () => (withheld-- > 0 ? { throttledMs: 10 * SECOND_MS } : undefined);
  world.startWorker();
  await world.pass(2 * MINUTE_MS);
  expect(world.kept('rejected/').map(({ txn_id }) => txn_id)).toEqual([1, 2, 3]);
});

test('a throttled partition that has nothing new is no problem', async () => {
  const world = newWorld();
  world.kafka.withholds = () => ({ throttledMs: 10 * SECOND_MS });
  world.startWorker();
  await world.pass(5 * MINUTE_MS);
  expect(world.logged.filter(({ line }) => line === LOG_LINES.failed)).toEqual([]);
});

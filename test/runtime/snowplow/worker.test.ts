import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { SnowplowWorld } from '../../simulation/snowplow/world.ts';
import { event, KAFKA, PUBSUB, snowplowWith } from '../../support/snowplow.ts';
import { failCalls, range } from '../../support/world.ts';

async function running(loader = KAFKA) {
  const world = new SnowplowWorld(snowplowWith(loader));
  const worker = world.startWorker();
  await world.pass(5 * SECOND_MS);
  const status = () => world.ask((it) => it.status());
  const lines = (line) => world.logged.filter((it) => it.line === line);
  return Object.assign(world, { worker, status, lines });
}

test.each([KAFKA, PUBSUB])(
  'a deploy hands over within seconds, and repeats nothing (%j)',
  async (loader) => {
    const world = await running(loader);
    world.startWorker();
    world.send(event(1));
    await world.pass(2500);
    const stoppedAt = world.timeline.now();
    await world.timeline.finish(world.worker.stop());
    expect(world.timeline.now() - stoppedAt).toBeLessThan(10 * SECOND_MS);
    world.send(event(2));
    await world.pass(15 * SECOND_MS);
    expect(world.numbers).toEqual([1, 2]);
    await world.pass(2 * MINUTE_MS);
    expect([world.numbers, world.channels.discarded]).toEqual([[1, 2], 0]);
    expect(await world.status()).toMatchObject({
      stale: false,
      problems: [],
      streams: [{ rows: 2 }],
    });
    expect((await world.ask((it) => it.run({ trigger: 'manual' }))).outcome).toBe('streaming');
  },
);

test('a rejected row has its batch kept, alerts, and shows for a day', async () => {
  const world = await running();
  for (const n of range(3)) world.send(event(n, { se_label: n === 2 ? 'reject' : '' }));
  await world.pass(MINUTE_MS);
  expect([world.numbers, world.kept('rejected/').length]).toEqual([[1, 3], 3]);
  expect(world.lines(LOG_LINES.rowsRejected)).toMatchObject([{ level: 'error' }]);
  expect(await world.status()).toMatchObject({ streams: [{ rejected: 1 }], problems: [{}] });
  world.kafka.logs = [];
  await world.pass(DAY_MS);
  expect(await world.status()).toMatchObject({ streams: [{ rejected: 1 }], problems: [] });
});

test('an outage shows and alerts, keeps the worker healthy, and clears by itself', async () => {
  const world = await running();
  const mend = failCalls(
    world,
    /^stream/,
    new FirnError('unavailable', 'Snowflake is down', 'wait'),
  );
  world.send(event(1));
  await world.pass(30 * MINUTE_MS);
  expect(await world.status()).toMatchObject({
    stale: true,
    problems: [{ message: 'Snowflake is down' }],
  });
  expect(
    world
      .lines(LOG_LINES.failed)
      .slice(0, 3)
      .map(({ level }) => level),
  ).toEqual(['warn', 'warn', 'error']);
  expect([world.lines(LOG_LINES.loaderBehind).length > 0, world.worker.service.isHealthy]).toEqual([
    true,
    true,
  ]);
  mend();
  await world.pass(2 * MINUTE_MS);
  expect(await world.status()).toMatchObject({
    stale: false,
    problems: [],
    streams: [{ rows: 1 }],
  });
});

test('a worker that hangs is unhealthy', async () => {
  const world = await running();
  world.fate.ofCall = () => ({ delayMs: DAY_MS });
  await world.pass(25 * MINUTE_MS);
  expect(world.worker.service.isHealthy).toBe(false);
});

test('a paused loader takes nothing and still reports that it is alive', async () => {
  const world = await running(PUBSUB);
  await world.ask((it) => it.setPaused(true));
  await world.pass(MINUTE_MS);
  world.send(event(1));
  await world.pass(20 * MINUTE_MS);
  expect([world.numbers, world.lines(LOG_LINES.wokeUp).length]).toEqual([[], 5]);
  await world.ask((it) => it.setPaused(false));
  await world.pass(20 * SECOND_MS);
  expect(world.numbers).toEqual([1]);
});

test('while commits are slow, no more than 128 MiB and a few fetches are read', async () => {
  const world = await running();
  world.fate.ofCommit = () => 2 * MINUTE_MS;
  const big = Buffer.from(event(1, { page_url: 'x'.repeat(1e6) }));
  const [log] = world.kafka.logs;
  log.messages = range(400, 0).map((offset) => ({ offset, time: 0, value: big }));
  log.end = 400;
  await world.pass(100 * SECOND_MS);
  // Two to a batch.
  expect(world.calls.filter((call) => call === 'stream.append').length * 2).toSatisfy(
    (sent) => sent > 128 && sent < 145,
  );
});

test('a backlog asks for its commits once a second, and not after every batch', async () => {
  const world = await running();
  const big = Buffer.from(event(1, { page_url: 'x'.repeat(1e6) }));
  const [log] = world.kafka.logs;
  log.messages = range(100, 0).map((offset) => ({ offset, time: 0, value: big }));
  log.end = 100;
  await world.pass(MINUTE_MS);
  const calls = world.calls.filter((call) => /^stream\.(append|status)/.test(call));
  const sending = calls.slice(0, calls.lastIndexOf('stream.append'));
  // Fifty batches take two seconds, at 20 ms for each fetch and each append.
  expect(sending.filter((call) => call === 'stream.status').length).toSatisfy(
    (asked) => asked >= 1 && asked <= 3,
  );
  expect(await world.status()).toMatchObject({ streams: [{ rows: 100 }] });
});

test('start: latest passes over old events once, and never again', async () => {
  const world = new SnowplowWorld(snowplowWith({ kafka: { ...KAFKA.kafka, start: 'latest' } }));
  for (const n of range(3)) {
    world.send(event(n));
    if (n === 3) world.stateBucket.objects.clear();
    await world.ask((it) => it.run({ trigger: 'manual' }));
  }
  expect(world.numbers).toEqual([2, 3]);
});

test.each([
  ['a lost state', (world) => world.stateBucket.objects.delete('snowplow/web.json')],
  ['a new name', (world) => Object.assign(world.settings, { name: 'site' })],
])('start: latest skips nothing after %s, though no event was loaded yet', async (_, mishap) => {
  const world = new SnowplowWorld(snowplowWith({ kafka: { ...KAFKA.kafka, start: 'latest' } }));
  world.send(event(1));
  await world.ask((it) => it.run({ trigger: 'manual' }));
  world.send(event(2));
  expect(mishap(world)).toBeTruthy();
  await world.ask((it) => it.run({ trigger: 'manual' }));
  expect(world.numbers).toEqual([2]);
});

test('a topic made anew is read from its start, and what retention took is reported', async () => {
  const world = await running();
  world.send(event(1));
  await world.pass(MINUTE_MS);
  world.kafka.recreate(2);
  world.send(event(2), 1);
  await world.pass(MINUTE_MS);
  Object.assign(world.kafka.logs[0], { earliest: 7, end: 7 });
  world.send(event(3));
  await world.pass(2 * MINUTE_MS);
  expect(world.numbers).toEqual([1, 2, 3]);
  expect(await world.status()).toMatchObject({
    streams: [{ lost: 7 }],
    problems: [{ message: expect.stringContaining('offsets 0 to 6') }],
  });
});

test('a statement that hangs stops neither the heartbeat nor the events', async () => {
  const world = await running();
  world.fate.ofCall = (call) => ({ delayMs: call.startsWith('sql') ? DAY_MS : 20 });
  await world.pass(10 * MINUTE_MS);
  world.send(event(1));
  await world.pass(MINUTE_MS);
  expect(await world.status()).toMatchObject({ stale: false, streams: [{ rows: 1 }] });
});

import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../model/time.ts';
import { worldWithEvents } from '../../support/history-world.ts';
import { range } from '../../support/world.ts';

test('a reload holds the consumer, drains, swaps, and the next transfer adds nothing twice', async () => {
  const world = worldWithEvents(2);
  await world.wake();
  await world.transfer();
  world.kafka.produce(0, '{"n":3}');
  await world.wake();
  world.bigQuery.rows = [1, 1, 99];
  world.kafka.produce(0, '{"n":4}');
  const { id } = await world.ask((it) => it.reload({ force: false }));

  for (const _ of range(2)) {
    expect(await world.wake()).toMatchObject({ outcome: 'unfinished', loads: [] });
    await world.pass(2 * MINUTE_MS);
  }
  expect([world.bigQuery.rows, world.bigQuery.state.enabled]).toEqual([[1, 2, 3], false]);
  await expect(world.ask((it) => it.cancelReload(id))).rejects.toThrow('is loading person_events');
  expect(await world.wake()).toMatchObject({ outcome: 'finished', reloads: [{ id, reloaded: 1 }] });
  await world.transfer();
  expect(world.bigQuery.rows).toEqual([1, 2, 3, 4]);
});

test('a reload whose drain fails says so, and cancelling it releases the consumer', async () => {
  const world = worldWithEvents(1);
  await world.wake();
  world.kafka.produce(0, '{"n":2}');
  world.fate.ofJob = () => ({ durationMs: 1000, fails: true });
  const { id } = await world.ask((it) => it.reload({ force: false }));
  const report = await world.ask((it) => it.run({ trigger: 'manual' }));
  expect(report.problems[0].remedy).toContain(`--cancel ${id}`);
  await world.ask((it) => it.cancelReload(id));
  expect((await world.wake()).loads).toMatchObject([{ rows: 1 }]);
});

/** A reload of event 1 is asked for, and event 2 is still in Kafka. */
async function worldBeforeSwap() {
  const world = worldWithEvents(1);
  await world.wake();
  await world.transfer();
  world.kafka.produce(0, '{"n":2}');
  await world.ask((it) => it.reload({ force: false }));
  return world;
}

function stallNextSwap(world) {
  const { ofCall } = world.fate;
  world.fate.ofCall = (call) => {
    if (call !== 'bigquery.rebuild') return ofCall(call);
    world.fate.ofCall = ofCall;
    return { delayMs: HOUR_MS };
  };
}

async function rowsInTheEnd(world) {
  for (const _ of range(8)) {
    await world.wake();
    await world.transfer();
    await world.pass(10 * MINUTE_MS);
  }
  return { rows: world.bigQuery.rows, swaps: world.bigQuery.swaps };
}

async function worldWithStateLostInSwap(durationMs) {
  const world = await worldBeforeSwap();
  const { ofJob } = world.fate;
  world.fate.ofJob = () => ({ durationMs });
  await world.wake();
  world.fate.ofJob = ofJob;
  world.stateBucket.objects.clear();
  return world;
}

test('a swap that holds the transfer for over an hour raises the alert', async () => {
  const world = await worldWithStateLostInSwap(2 * HOUR_MS);
  await world.pass(HOUR_MS);
  expect((await world.wake()).problems).toMatchObject([
    { message: expect.stringContaining('the transfer stays disabled') },
  ]);
});

test('with the state lost during a slow swap, the transfer waits for that swap', async () => {
  const world = await worldWithStateLostInSwap(30 * MINUTE_MS);
  expect(await world.wake()).toMatchObject({ outcome: 'unfinished', problems: [] });
  expect(await rowsInTheEnd(world)).toEqual({ rows: [1, 2], swaps: 1 });
});

async function worldWithStateLostInStall() {
  const world = await worldBeforeSwap();
  stallNextSwap(world);
  const stalled = world.startWakeUp();
  await world.pass(MINUTE_MS);
  world.stateBucket.objects.clear();
  return { world, stalled };
}

test('with the state lost, a worker that stalled before its swap cannot make it late', async () => {
  const { world, stalled } = await worldWithStateLostInStall();
  expect(await rowsInTheEnd(world)).toEqual({ rows: [1, 2], swaps: 0 });
  expect((await stalled).outcome).toBe('busy');
});

/** A swap of event 1 is noted and stalls; then the state is lost, and event 2 is transferred. */
async function worldPastStalledSwap() {
  const { world, stalled } = await worldWithStateLostInStall();
  await world.bigQuery.setEnabled('person_events', true);
  await world.wake();
  await world.transfer();
  return { world, stalled };
}

test('a swap that was noted before an earlier transfer ends before the next begins', async () => {
  const { world, stalled } = await worldPastStalledSwap();
  await world.ask((it) => it.reload({ force: false }));
  expect((await rowsInTheEnd(world)).rows).toEqual([1, 2]);
  expect((await stalled).outcome).toBe('busy');
});

test('a swap whose reload is gone never replaces rows that the archive has lost since', async () => {
  const { world } = await worldPastStalledSwap();
  const [{ name }] = await world.archive.list('events/');
  world.archive.files.delete(name);
  await world.bigQuery.setEnabled('person_events', false);
  expect(await rowsInTheEnd(world)).toEqual({ rows: [1, 2], swaps: 0 });
  expect(world.bigQuery.state.enabled).toBe(true);
});

test('a file lost just before the load makes the reload give up, and the table keep its rows', async () => {
  const world = await worldBeforeSwap();
  stallNextSwap(world);
  world.startWakeUp();
  await world.pass(10 * MINUTE_MS);
  const [{ name }] = await world.archive.list('events/');
  world.archive.files.delete(name);
  expect((await world.wake()).problems[0].message).toContain('given up: the archive lacks');
  expect(await rowsInTheEnd(world)).toEqual({ rows: [1, 2], swaps: 0 });
});
